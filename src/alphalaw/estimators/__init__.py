"""Estimators of α and τ on plain arrays."""
