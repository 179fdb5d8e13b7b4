"""Quoth's speed beside that of LlamaIndex and txtai."""
