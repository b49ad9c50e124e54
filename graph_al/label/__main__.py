"""Run `graph-al label` as `python -m graph_al.label`."""

import sys

from graph_al.cli.main import main

if __name__ == "__main__":
    main(["label", *sys.argv[1:]])
