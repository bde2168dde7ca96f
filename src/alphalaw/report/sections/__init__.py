"""The finders of the sections in sections.yaml: each selects a section's rows, and words its answer."""
