"""The papers' tables and figures: planning their jobs, launching them, and reporting."""
