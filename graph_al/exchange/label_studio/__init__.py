"""This package writes tasks for Label Studio, and reads the votes in its exports."""
