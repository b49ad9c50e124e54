# @package experiment
# The dataset to use where another is unavailable. Results go under the stand-in's name.
stand_ins: {ppi: ppi_rebuilt}
