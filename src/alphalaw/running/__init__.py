"""Turning a study into work, and work into ledger entries."""
