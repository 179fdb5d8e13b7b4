"""The Qdrant index, derived from the catalog."""
