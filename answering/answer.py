"""The one model of an answer: it is built, stored, served and drawn.

It is whole in itself, so that it outlives its documents. Catalogs hold these fields as JSON: add only fields with
defaults, and rename none without a migration.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, computed_field
from pydantic.json_schema import SkipJsonSchema

from core.documents import Kind
from retrieval.results import Hit, HitJson

DECLINED = "I could not find an answer."
_OPENING = 200  # characters

T = TypeVar("T")
_SKIPPED = SkipJsonSchema()  # type: ignore[type-arg]
Unserved = Annotated[T, _SKIPPED]  # stored and drawn, but not in the JSON that programs get

if TYPE_CHECKING:
    _ServedHit = Hit
else:  # or FastAPI would put a hit's inner types, which are never served, into the specification
    _ServedHit = Annotated[Any, PlainSerializer(Hit.to_json, HitJson)]


class Verdict(StrEnum):
    SUPPORTED = "supported"
    UNVERIFIED = "unverified"
    UNSUPPORTED = "unsupported"
    QUOTED = "quoted"
    COMPUTED = "computed"

    @property
    def is_written(self) -> bool:
        """Whether a language model wrote it, and it was not copied or counted by code."""
        return self not in (Verdict.QUOTED, Verdict.COMPUTED)


class Writer(StrEnum):
    LLM = "llm"
    BUILT_IN = "built-in"
    QUOTE = "quote"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_serialization_defaults_required=True)


@dataclass(frozen=True)
class Line:
    """A block of the passage around a quote."""

    kind: str
    text: str
    marked: tuple[int, int] | None = None  # the part that is quoted
    page: int | None = None
    box: tuple[float, float, float, float] | None = None
    row: int | None = None


class Citation(_Frozen):
    n: int = 0
    source: str
    page: int | None = None
    place: str = Field("", description="As a person would name it.")
    text: str = Field(serialization_alias="quote")
    passage: int = Field(0, description="The `id` of its chunk.")
    stale: bool = Field(False, description="Its file is missing, or has changed and could not be read.")
    headings: Unserved[tuple[str, ...]] = ()
    lines: Unserved[tuple[Line, ...]] = ()
    start: Unserved[int] = 0  # in its chunk
    location: Unserved[str] = ""
    sha256: Unserved[str] = ""  # of the file that was quoted
    blocks: Unserved[tuple[tuple[int, int], ...]] = ()  # of that file: the runs of rows that a figure was computed from

    @property
    def name(self) -> str:
        return self.source.rstrip("/").rpartition("/")[2]

    @property
    def one_line(self) -> str:
        """The quote, in which the rows of a computed answer stay apart."""
        return " ".join((self.text.replace("\n", "; ") if self.blocks else self.text).split())

    @property
    def url(self) -> str:
        """The page on the web that it is from, if it is from one."""
        return self.source if self.source.lower().startswith(("http://", "https://")) else ""

    def describe(self) -> str:
        return ", ".join(filter(None, (self.source, self.place, "an earlier version" if self.stale else "")))

    def without_context(self) -> "Citation":
        """The citation with only the quoted words, under their column names. Of a whole passage, its opening."""
        marked = [(line, line.text[slice(*line.marked)]) for line in self.lines if line.marked]
        if not marked:
            opening = self.text[:_OPENING]
            return self.model_copy(update={"text": opening, "lines": (Line(Kind.PARAGRAPH, opening),)})
        names = [line for line in self.lines if line.kind == Kind.COLUMNS and not line.marked]
        quoted = [replace(line, text=text, marked=(0, len(text))) for line, text in marked]
        return self.model_copy(update={"lines": (*names[: quoted[0].kind == Kind.ROW], *quoted)})


class Sentence(_Frozen):
    text: str
    citations: tuple[int, ...] = ()
    verdict: Verdict | None = Field(None, description="Null for what makes no claim.")
    reason: str = Field("", description="The evidence against an unsupported sentence.")
    gap: Unserved[str] = " "  # what stands before it: a space, or line breaks and a list's marker


class Computation(_Frozen):
    query: str = Field(description="The SQL that was run.")
    columns: list[str]
    rows: list[list[bool | int | float | str | None]]
    is_cut: bool = Field(False, serialization_alias="cut", description="The result has more rows than these.")


class Answer(_Frozen):
    question: Unserved[str] = ""
    files: Unserved[list[str]] = []  # that it was narrowed to
    writer: Writer = Writer.QUOTE
    model: str = Field("", description="The language model that wrote it, if one did.")
    declined: bool = Field(False, description="No answer is claimed.")
    problem: str = Field("", description="Why the answer is cut off or missing.")
    queries: list[str] = Field([], description="What was searched for; the first is the question, standing alone.")
    notices: list[str] = []
    sentences: list[Sentence] = []
    cited: list[Citation] = Field([], serialization_alias="citations")
    closest: list[Citation] = Field([], description="The best passage, whole, where nothing is cited.")
    computations: list[Computation] = Field([], description="The queries on tables that it rests on.")
    hits: list[_ServedHit] = Field([], serialization_alias="passages", description="What the writer read.")
    # These tell of the work on it, and are not stored.
    chance: Unserved[float] = 1  # of being right, as estimated for the decision to decline
    scores: Unserved[dict[str, float]] = {}  # from which that is estimated
    doing: Unserved[str] = ""  # empty once it is final
    draft: Unserved[str] = ""  # the words after the last whole sentence, not checked yet
    settled: Unserved[bool] = True  # False while the sentences so far may yet be taken back

    @computed_field(alias="answer", description="All that is shown as the answer, with marks such as `[1]`.")  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        marked = (f"{each.gap}{each.text} {self.marks(at)}".rstrip() for at, each in enumerate(self.sentences))
        return DECLINED if self.declined else "".join(marked).strip()

    @computed_field(description="False for an answer that is cut off or missing.")  # type: ignore[prop-decorator]
    @property
    def complete(self) -> bool:
        return not self.problem

    @property
    def unmarked(self) -> str:
        """Its sentences without citation marks."""
        return "".join(sentence.gap + sentence.text for sentence in self.sentences).strip()

    @property
    def citations(self) -> dict[Citation, int]:
        """Numbered in the order of their first use."""
        return {citation: citation.n for citation in self.cited}

    @property
    def standalone(self) -> str:
        return self.queries[0] if self.queries else self.question

    @property
    def rewritten(self) -> str:
        return self.standalone if self.standalone != self.question else ""

    @property
    def byline(self) -> str:
        """Who wrote it. Empty for what makes no claim."""
        verdicts = {sentence.verdict for sentence in self.sentences if sentence.verdict}
        if not any(verdict.is_written for verdict in verdicts):
            chosen = f", as chosen with {self._writer}" if self.model else ""
            return (
                f"{'Quoted' if Verdict.QUOTED in verdicts else 'Computed'} from your documents{chosen}."
                if verdicts
                else ""
            )
        return f"Written by {self._writer}."

    @property
    def _writer(self) -> str:
        return f"the built-in model, {self.model}" if self.writer is Writer.BUILT_IN else self.model

    def numbers(self, at: int) -> tuple[int, ...]:
        """The citation numbers that are shown after a sentence.

        A run of quoted sentences is marked once, at its end.
        """
        sentence, *following = self.sentences[at : at + 2]
        runs_on = sentence.verdict is Verdict.QUOTED and following and following[0].citations == sentence.citations
        return () if runs_on else sentence.citations

    def marks(self, at: int) -> str:
        return "".join(f"[{number}]" for number in self.numbers(at))

    def but(self, **changes: Any) -> "Answer":
        return self.model_copy(update=changes)

    def to_json(self) -> dict[str, Any]:
        citations = {"__all__": _unserved(Citation)}
        inner = {"sentences": {"__all__": _unserved(Sentence)}, "cited": citations, "closest": citations}
        return self.model_dump(mode="json", by_alias=True, exclude=_unserved(Answer) | inner)

    def to_record(self) -> dict[str, Any]:
        """What a catalog keeps, and `model_validate` reads back. It outlives a removal, so it holds only quotes."""
        passing = {"hits", "chance", "scores", "doing", "draft", "settled", "text", "complete"}
        quotes = {name: [each.without_context() for each in getattr(self, name)] for name in ("cited", "closest")}
        return self.but(**quotes).model_dump(mode="json", exclude=passing, exclude_defaults=True)


def _unserved(model: type[BaseModel]) -> dict[str, Any]:
    return {name: True for name, field in model.model_fields.items() if _SKIPPED in field.metadata}
