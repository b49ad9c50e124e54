"""Makes `python -m graph_al` run `graph-al`, with `run` as the default command."""

import sys

from graph_al.cli.main import COMMANDS, main

if __name__ == "__main__":
    has_command = sys.argv[1:] and sys.argv[1] in COMMANDS
    main(sys.argv[1:] if has_command else ["run", *sys.argv[1:]])
