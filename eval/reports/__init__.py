"""A run's summary, in words and as a page."""
