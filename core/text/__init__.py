"""Text analysis: terms, BM25 weights and sentences."""
