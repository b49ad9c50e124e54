"""The command line, which only parses and formats."""
