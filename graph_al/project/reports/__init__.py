"""Computes what a project reports: predictions, audits, diagnostics and the status."""
