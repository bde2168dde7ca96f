"""The command line. Each command parses, calls a flow or a query, and prints."""
