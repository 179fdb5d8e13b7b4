"""What changed between two versions of a document. Code aligns their sentences, and both are quoted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from answering.answer import Answer, Sentence, Verdict
from answering.citing import Backed, compose
from answering.gather import gather
from answering.plan import Turn
from answering.routes import Route
from answering.scope import SearchScope
from answering.units import Unit, units_of
from answering.wholes.naming import by_file_name, by_title, subject_of, versions_of
from core.documents import Kind
from core.storage.documents import Document
from core.text.analyzer import document_terms
from core.text.paths import path_words, stamp_of, stamps_in
from core.text.words import counted
from retrieval.results import Hit

_ALIKE = 0.45  # the share of terms that a sentence keeps when it is altered
_TELLING = 50  # sentences that a term may stand in, and still point to a counterpart
_MOST_SHOWN = 10  # of each kind
_MARKER = regex.compile(r"^(?:[-+*]|\d+[.)]) ")
_FIGURE = regex.compile(r"\d[\d.,]*\d|\d")


@dataclass(frozen=True)
class Change:
    old: Unit | None
    new: Unit | None

    @property
    def units(self) -> list[Unit]:
        return [unit for unit in (self.old, self.new) if unit]

    @property
    def kind(self) -> str:
        return "altered" if self.old and self.new else "added" if self.new else "removed"

    @property
    def weight(self) -> tuple[bool, bool, int]:
        """A changed figure matters most, then a whole section, then how many words differ."""
        old, new = (_wording(unit) if unit else "" for unit in (self.old, self.new))
        is_section = self.kind != "altered" and self.units[0].kind is Kind.HEADING
        differing = len(set(document_terms(old)) ^ set(document_terms(new)))
        return is_section or _FIGURE.findall(old) != _FIGURE.findall(new), is_section, min(differing, 12)


def changes(scope: SearchScope, question: str, history: Sequence[Turn]) -> Answer | None:
    if not (pair := _pair(scope, question, history)):
        return None
    old, new = pair
    every = align(*(_units(scope, document) for document in pair))
    names = document_terms(" ".join(f"{path_words(each.source)} {each.source} {each.title}" for each in pair))
    topic = subject_of(question, Route.CHANGES).difference(names)
    wanted = [each for each in every if topic and any(topic <= _terms(unit) for unit in each.units)] or every
    counts = Counter(each.kind for each in wanted)
    tally = f"{counted(counts['altered'], 'sentence')} altered, {counts['added']} added and {counts['removed']} removed"
    scoped = ", on that subject" if wanted is not every else ""
    opening = f"From {old.source} to {new.source}{scoped}: {tally if every else 'the text is the same'}."
    parts = [Backed(Sentence(text=opening, verdict=Verdict.COMPUTED))]
    for kind in ("altered", "added", "removed"):
        parts += _section(kind, [each for each in wanted if each.kind == kind])
    passages = {quote.passage.id: quote.passage for part in parts for quote in part.quotes}
    return compose(parts).but(hits=list(map(Hit.unranked, passages.values())))


def align(old: list[Unit], new: list[Unit]) -> list[Change]:
    """A sentence that has only moved is no change."""
    gone, come = _without(old, new), _without(new, old)
    terms = {unit: set(document_terms(_wording(unit))) for unit in (*gone, *come)}
    holding = defaultdict(list)
    for at, unit in enumerate(gone):
        for term in terms[unit]:
            holding[term].append(at)
    pairs = {
        (len(terms[gone[at]] & terms[unit]) / len(terms[gone[at]] | terms[unit]), -at, -own)
        for own, unit in enumerate(come)
        for at in {at for term in terms[unit] if len(holding[term]) <= _TELLING for at in holding[term]}
    }
    before: dict[Unit, Unit] = {}
    taken: set[Unit] = set()
    for likeness, at, own in sorted(pairs, reverse=True):
        if likeness >= _ALIKE and come[-own] not in before and gone[-at] not in taken:
            before[come[-own]] = gone[-at]
            taken.add(gone[-at])
    return [
        *(Change(before.get(unit), unit) for unit in come),
        *(Change(unit, None) for unit in gone if unit not in taken),
    ]


def _pair(scope: SearchScope, question: str, history: Sequence[Turn]) -> tuple[Document, Document] | None:
    """The older one first. Without a word on which, the last two versions."""
    named = by_file_name(scope, question)
    subject = subject_of(question, Route.CHANGES)
    if len(named) == 2 or (len(scope.documents) == 2 and not subject):
        one, other = named if len(named) == 2 else scope.documents
        stamps = [stamp for stamp in map(stamp_of, (one.source, other.source)) if stamp]
        order = [question.casefold().find(each.source.rpartition("/")[2].casefold()) for each in (one, other)]
        is_later = stamps[0] > stamps[1] if stamps[1:] else (order[0], one.modified) > (order[1], other.modified)
        return (other, one) if is_later else (one, other)
    for source in _sources(scope, question, named, history):
        series = versions_of(scope, source)
        asked = stamps_in(question)
        chosen = [each for stamp, each in series if each in named or any(own.covers(stamp) for own in asked)]
        documents = [each for _, each in series]
        if len(chosen) == 1 and len(asked) < 2:  # against the newest, or the one before it
            chosen = documents[-2:] if chosen[0] is documents[-1] else [chosen[0], documents[-1]]
        if len(chosen := chosen if asked or named else documents[-2:]) > 1:
            return chosen[0], chosen[-1]
    return None


def _sources(scope: SearchScope, question: str, named: list[Document], history: Sequence[Turn]) -> Iterator[str]:
    yield from (each.source for each in named)
    if subject := subject_of(question, Route.CHANGES):
        stamped = [each for each in scope.documents if stamp_of(each.source)]
        if not stamped:
            return
        if titled := by_title(stamped, question, subject):
            yield titled.source
        yield from (each.passage.source for each in gather(scope, question).candidates[:1])
    else:
        yield from (source for turn in history[-1:] for source in turn.sources)


def _section(kind: str, own: list[Change]) -> Iterator[Backed]:
    shown = sorted(own, key=lambda each: each.weight, reverse=True)[:_MOST_SHOWN]
    if own:
        part = f" (the {len(shown)} largest of {len(own)})" if len(shown) < len(own) else ""
        yield Backed(Sentence(text=f"{kind.capitalize()}{part}:", gap="\n\n"))
    for change in (each for each in own if each in shown):
        for unit, gap in zip(change.units, ("\n- ", " → "), strict=False):
            yield Backed(Sentence(text=_MARKER.sub("", unit.text), verdict=Verdict.QUOTED, gap=gap), (unit.quote,))


def _units(scope: SearchScope, document: Document) -> list[Unit]:
    units = (unit for passage in scope.passages(document.id) for unit in units_of(passage))
    return [unit for unit in units if unit.kind is not Kind.SUMMARY and any(map(str.isalnum, unit.text))]


def _without(units: list[Unit], others: list[Unit]) -> list[Unit]:
    spare = Counter(map(_wording, others))
    kept = []
    for unit in units:
        spare[_wording(unit)] -= 1
        kept += [unit] if spare[_wording(unit)] < 0 else []
    return kept


def _wording(unit: Unit) -> str:
    """The text without what differs between two savings of the same words."""
    plain = regex.sub(r"[‘’]", "'", regex.sub(r"[“”]", '"', _MARKER.sub("", unit.text)))
    return " ".join(plain.casefold().split()).rstrip(".:")


def _terms(unit: Unit) -> set[str]:
    return set(document_terms(f"{unit.heading} {unit.text}"))
