"""Implements the operations that write to a project. Users reach them through `Project`."""
