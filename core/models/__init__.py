"""Encoders, cross-encoders and readers: fetched once, then run locally."""
