"""Scores answers: against labels, by Ragas, and by a judge."""
