"""results.duckdb: its tables, how they are filled from the ledger, and how it is published."""
