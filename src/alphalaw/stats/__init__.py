"""The law, its estimators and their intervals, on plain arrays."""
