"""Makes `python -m graph_al.reproduce` run `graph-al reproduce`."""

import sys

from graph_al.cli.main import main

if __name__ == "__main__":
    main(["reproduce", *sys.argv[1:]])
