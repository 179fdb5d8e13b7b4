"""Quoth answers questions from your own documents, and shows the words that each answer rests on."""

from answering.answer import Answer, Verdict, Writer
from answering.plan import Turn
from core.config import load_settings
from core.errors import QuothError, UsageError
from ingestion.report import Report
from ingestion.sources.texts import Text
from quoth.library import Quoth
from retrieval.filters import Filters
from retrieval.results import Hit, Results

__all__ = [
    "Answer",
    "Filters",
    "Hit",
    "Quoth",
    "QuothError",
    "Report",
    "Results",
    "Text",
    "Turn",
    "UsageError",
    "Verdict",
    "Writer",
    "load_settings",
]
