"""Provides the command line, which only parses arguments and formats output."""
