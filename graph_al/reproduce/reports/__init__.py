"""Turns the cells' results into tables, significance tests and `report.html`."""
