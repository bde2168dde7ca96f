"""The Great Expectations suites, as JSON."""
