"""`python -m graph_al.experiment.ui` is `graph-al ui`."""

import sys

from graph_al.cli.main import main

if __name__ == "__main__":
    main(["ui", *sys.argv[1:]])
