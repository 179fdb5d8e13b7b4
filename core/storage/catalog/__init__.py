"""The catalog: the one truth about collections, documents and chunks."""
