"""Encoders, cross-encoders and language models: fetched once, then run locally."""
