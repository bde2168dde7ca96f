"""Prefect tasks. Each is a thin wrapper around the library."""
