"""The files that the pages offer, each at a route of its own that checks the visitor's grant."""

from typing import Literal
from urllib.parse import quote, urlencode

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from app.server.refusals import refusal
from app.server.shared import served
from app.web.transcript import as_markdown, file_name
from core.storage.tokens import Grant, Role
from core.text.spreadsheets import as_csv_text
from quoth import Answer, Filters, Quoth, QuothError
from quoth.conversations import Conversations
from quoth.feedback import Feedback
from quoth.originals import original_file


def offer(label: str, kind: str, look: Literal["secondary", "tertiary"] = "tertiary", **query: str) -> None:
    st.link_button(label, f"/downloads/{kind}?{urlencode(query)}", icon=":material/download:", type=look)


def _download(request: Request) -> Response:
    try:
        name, content = _find(request.state.grant, request.path_params["kind"], dict(request.query_params))
    except (LookupError, QuothError, OSError):
        return refusal(404, "There is no such download, or it has been removed.")
    # Of no type, or an HTML file could open as a page of Quoth's.
    headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}"}
    return Response(content, media_type="application/octet-stream", headers=headers)


def _find(grant: Grant, kind: str, query: dict[str, str]) -> tuple[str, str | bytes]:
    quoth = served().quoth.collection(query["collection"])
    chats = Conversations(quoth, grant.token_id)
    match kind if grant.reaches(quoth.name) else None:
        case "chat" if (chat := chats.find(query["chat"])) and chat.collection == quoth.name:
            return file_name(chat.title), as_markdown(chat.title, list(chats.exchanges(chat.id).values()))
        case "rows.csv" if (chat := chats.find(query["chat"])) and chat.collection == quoth.name:
            answers = {str(key): answer for key, answer in chats.exchanges(chat.id).items()}
            return _rows(quoth, answers[query["exchange"]])
        case "file" if (found := quoth.resolve().documents.at(query["location"])) and (
            file := original_file(quoth, found, grant.role)
        ):
            return found.source.rpartition("/")[2], file.read_bytes()
        case "feedback.jsonl" if grant.may(Role.WRITE):
            return kind, Feedback(quoth).as_json_lines()
        case "feedback.csv" if grant.may(Role.WRITE):
            return kind, Feedback(quoth).as_csv().encode("utf-8-sig")
    raise LookupError


def _rows(quoth: Quoth, answer: Answer) -> tuple[str, bytes]:
    """A chat keeps only the first rows of a long result, so that query is run again."""
    kept = answer.computations[-1]
    result = quoth.sql(kept.query, Filters(exact_sources=answer.files)) if kept.is_cut else kept
    name = file_name(f"First {len(result.rows)} rows: " * result.is_cut + answer.question, "csv")
    return name, as_csv_text([kept.columns, *result.rows]).encode("utf-8-sig")


ROUTE = Route("/downloads/{kind}", _download)
