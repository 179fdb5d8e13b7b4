"""Files to chunks in the index."""
