"""Test instruments. Nothing here is a model, and every reply says that it is simulated."""
