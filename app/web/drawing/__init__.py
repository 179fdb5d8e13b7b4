"""Draws a cited page with its quote marked."""
