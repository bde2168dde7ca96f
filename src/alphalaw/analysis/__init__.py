"""The analysis tables: one module each, listed in `tables`."""
