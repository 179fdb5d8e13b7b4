"""Finds the JSON object in an LLM's reply."""

import json
from typing import Any

from answering.reply import without_reasoning


def json_object(reply: str) -> dict[str, Any]:
    """Reasoning, a code fence and words around it are passed over. Raises ValueError where there is none."""
    text = without_reasoning(reply)
    found: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    return found
