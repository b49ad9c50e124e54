"""Annotators' votes, and their aggregation into labels."""
