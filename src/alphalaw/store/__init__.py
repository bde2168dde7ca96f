"""What is kept: the ledger of paid replies, and the DuckDB tables that are derived from it."""
