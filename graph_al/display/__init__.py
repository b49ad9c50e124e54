"""This package words and draws a project's status, for the terminal and the browser alike."""
