"""Open WebUI asks each model for titles, tags and follow-ups. Those are no questions, and get no search."""

import json
import re

_LONGEST_TITLE = 60
_WANTED = re.compile(r'\{\s*"(title|tags|follow_ups|queries|text|prompt)"\s*:')
_FIRST_QUESTION = re.compile(r"<chat_history>.*?^USER: *(.+?)$", re.DOTALL | re.MULTILINE)


def reply_to(message: str) -> str:
    """The JSON that such a task asks for. Empty for any other message."""
    if not message.lstrip().startswith("### Task:") or not (wanted := _WANTED.search(message)):
        return ""
    question = found[1][:_LONGEST_TITLE] if (found := _FIRST_QUESTION.search(message)) else "Documents"
    values: dict[str, object] = {
        "title": question,
        "tags": [],
        "follow_ups": [],
        "queries": [],
        "text": "",
        "prompt": "",
    }
    return json.dumps({wanted[1]: values[wanted[1]]})
