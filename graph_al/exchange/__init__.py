"""This package writes a project's questions and predictions to files, and reads answers back."""
