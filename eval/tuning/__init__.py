"""Fits settings to a collection's own questions."""
