"""A refusal as one line of JSON, in the shape that OpenAI's clients show."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.responses import JSONResponse


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """Writes JSON as the commands print it. Escapes also carry what UTF-8 cannot, such as half a surrogate pair."""
        return json.dumps(content).encode()


def error_json(status: int, message: str) -> dict[str, Any]:
    return {"error": {"message": message, "code": status}}


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Json:
    challenge = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else {}
    return Json(error_json(status, message), status, challenge | dict(headers or {}))
