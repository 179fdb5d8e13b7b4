"""What replies hold, for the specification only: the commands' own code makes them. A test compares the two."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ingestion.sources.uploads import Outcome
from retrieval.results import HitJson


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Results(Reply):
    hits: list[HitJson]
    dense_pending: int = Field(description="Chunks that are not embedded yet.")
    notice: str = Field(description="Why the search was not the one asked for.")
    milliseconds: dict[str, float]


class Document(Reply):
    source: str
    location: str
    title: str
    file_type: str
    language: str
    state: Literal["indexed", "stale", "failed"]
    error: str | None
    warnings: list[str]
    fields: dict[str, list[str]]
    chunks: int


class Documents(Reply):
    documents: list[Document]


class Column(Reply):
    name: str
    type: str
    header: str = Field(description="As the file has it.")


class Table(Reply):
    name: str
    rows: int
    columns: list[Column]
    sources: list[str]


class Tables(Reply):
    tables: list[Table]


class Rows(Reply):
    columns: list[str]
    rows: list[list[bool | int | float | str | None]]
    notices: list[str] = Field([], description="What the check found, and which files were used. Left out if empty.")


class Removed(Reply):
    removed: int
    sources: list[str]


class Progress(Reply):
    busy: bool
    waiting: list[str] = Field(description="Uploads that have not been read yet.")
    chunks: int
    dense_pending: int
    problem: str = Field(description="Why the work has stopped.")


class Receipt(Reply):
    name: str
    source: str = Field(description="What the document is called from now on, and so which it has replaced.")
    outcome: Outcome = Field(description="`renamed`: another upload has the name, and both are kept.")


class Uploaded(Progress):
    files: list[Receipt]


class Cause(Reply):
    message: str
    code: int


class Failure(Reply):
    error: Cause


FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request is refused."},
    "5XX": {"model": Failure, "description": "Something that Quoth relies on has failed."},
}
_EVENT = {"type": "object", "properties": {"event": {"type": "string"}, "data": {"type": "string"}}}
STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {"schema": _EVENT}}}}
