"""Chooses the source's own words for an answer: the best unit, with as much around it as a person needs."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from answering import references
from answering.answer import Sentence, Verdict
from answering.citing import Backed
from answering.gather import Candidate
from answering.intents import asks_for_steps
from answering.threads import introduces, is_own_statement, replies_to
from answering.units import Unit, joined, word_count
from core.documents import Kind
from core.text.analyzer import query_terms
from core.text.words import squeeze

# Scores are in the cross-encoder's logits.
_MERIT_WEIGHT = 0.6  # of the passage's merit
_ASKED_WEIGHT = 3  # for holding all of the question's terms
_WRITTEN_WEIGHT = 20  # for holding all of the terms that the writer's sentences add
_SELECTOR_WEIGHT = 0.5
_SHORTLIST = 8  # units that the selector reads
_ENTRY_BONUS = 12
_RUNNER_UP = 4  # how far under the best unit another one may be, to be quoted too
_PROCEDURE_MARGIN = 8  # and one that leads to the steps that were asked for
_SECOND_OPINION = 1  # and one beside a language model's choice
_OWN_WORDS_MARGIN = 2  # and a message's own words, to take the place of those that it quotes
_MOST_WORDS = 135  # of a whole answer; only a procedure may be longer
_PARAGRAPH_WORDS = 70  # up to which a sentence comes with its neighbours
_REPLY_WORDS = 40  # of the replies to a quoted line, unless their best sentence is longer
_LIST_SHARE = 0.8  # of the room, up to which a list is quoted whole
_MOST_RUNNERS_UP = 2
_WIDEST_GAP = 2  # units between two quoted ones, up to which they are quoted too
_WORTH_A_PLACE = 0.2  # the share of a written sentence's terms that a further unit must bring

Position = tuple[int, int]  # of a candidate, and of a unit in its outline


@dataclass(frozen=True)
class Excerpt:
    units: list[Unit]  # in the order in which they are shown
    cut_after: frozenset[Unit]  # where a list, a row or a listing goes on in the source
    best: Unit
    is_entry: bool  # it is the very entry that the question looks up
    candidate: Candidate


def choose_excerpt(candidates: Sequence[Candidate], written: Sequence[str]) -> Excerpt:
    """`written` are the sentences of a language model's answer, which show where it found that."""
    return _Chooser(candidates, written).choose()


def select_excerpt(candidates: Sequence[Candidate]) -> Excerpt:
    """Without a language model, the selector has a say among the best units."""
    chooser = _Chooser(candidates, ())
    chooser.hear_selector()
    return chooser.choose()


def as_sentences(units: list[Unit], cut_after: frozenset[Unit] = frozenset()) -> list[Backed]:
    quotes, parts = joined(units), []
    for before, unit in zip([None, *units], units, strict=False):
        own = unit.quote
        follows = before and before.quote.passage.id == own.passage.id and before.quote.end <= own.start
        between = own.passage.chunk.text[before.quote.end : own.start] if before and follows else "\n"
        gap = "\n\n" if not before else "\n" if between.strip() else between
        if unit.columns and (not before or before.columns != unit.columns):
            parts.append(Backed(Sentence(text=unit.columns, gap=gap)))
            gap = "\n"
        cited = next(quote for quote in quotes if quote.overlaps(own))
        verdict = Verdict.COMPUTED if unit.kind is Kind.SUMMARY else Verdict.QUOTED
        parts.append(Backed(Sentence(text=own.text, verdict=verdict, gap=gap), (cited,)))
        if unit in cut_after:
            parts.append(Backed(Sentence(text="…")))
    return parts


class _Chooser:
    def __init__(self, candidates: Sequence[Candidate], written: Sequence[str]) -> None:
        self._candidates = candidates
        self._room = _MOST_WORDS - min(sum(map(word_count, written)), _MOST_WORDS // 2)
        self._question, scope = candidates[0].query, candidates[0].scope
        every = [(which, at) for which, each in enumerate(candidates) for at in each.outline.own]
        self._logits: dict[Position, float] = {}
        for query, group in itertools.groupby(every, key=lambda position: candidates[position[0]].query):
            units = {position: self._unit(position) for position in group}
            texts = [(unit.described, unit.quote.passage.language) for unit in units.values()]
            self._logits |= zip(units, scope.relevance(query, texts), strict=True)
        self._terms = {position: self._unit(position).terms for position in every}
        self._frequency = Counter(term for terms in self._terms.values() for term in terms)
        languages = [candidates[0].passage.language]
        self._asked = set(query_terms(self._question, languages))
        self._written = [set(query_terms(each, languages)) & self._frequency.keys() - self._asked for each in written]
        self._opening = references.entry_opening(self._question)

    def hear_selector(self) -> None:
        shortlist = sorted(self._logits, key=lambda position: -self._score(position, set()))[:_SHORTLIST]
        first, texts = self._candidates[shortlist[0][0]], [self._unit(position).described for position in shortlist]
        logits = first.scope.answerhood(self._question, texts, first.passage.language)
        for position, logit in zip(shortlist, logits, strict=True):
            self._logits[position] += _SELECTOR_WEIGHT * (logit - min(logits))

    def choose(self) -> Excerpt:
        first = self._written[0] if self._written else set()
        best = self._or_its_reply(self._best_for(first, self._logits), first)
        chosen = self._with_context(best, self._room)
        wants_steps = asks_for_steps(self._candidates[0].scope.encoder, self._question)
        if wants_steps and (steps := self._procedure(best, first)):
            return self._excerpt(self._with_replies([*chosen, *steps], best), best)
        floor = self._score(best, set()) - (_SECOND_OPINION if self._written else _RUNNER_UP)
        for wanted in [*self._written, *[set[str]()] * (1 if self._written else _MOST_RUNNERS_UP)]:
            lacking = wanted.difference(*(self._terms.get(position, ()) for position in chosen))
            shown = {self._unit(position).words for position in chosen}
            rest = [each for each in self._logits if self._unit(each).words not in shown]
            if wanted:
                rest = [each for each in rest if self._share(lacking, self._terms[each], wanted) >= _WORTH_A_PLACE]
            else:
                rest = [each for each in rest if self._score(each, set()) >= floor and self._may_join(each, best)]
            if rest:
                more = self._with_context(self._best_for(lacking, rest), self._room - self._words(chosen))
                chosen = self._joined_if_it_fits(chosen, more, self._room)
        chosen = self._with_neighbours(chosen, best)
        chosen = self._with_what_follows(chosen, best) if wants_steps else chosen
        return self._excerpt(self._with_replies(chosen, best), best)

    def _best_for(self, wanted: set[str], positions: Iterable[Position]) -> Position:
        return max(positions, key=lambda position: self._score(position, wanted))

    def _joined_if_it_fits(self, chosen: list[Position], more: Iterable[Position], room: int) -> list[Position]:
        both = list(dict.fromkeys([*chosen, *more]))
        return both if self._words(both) <= room else chosen

    def _excerpt(self, chosen: list[Position], best: Position) -> Excerpt:
        """The best unit's document comes first, and each document's units in their own order."""
        units = {self._unit(position): position for position in chosen}
        documents = [unit.quote.passage.document_id for unit in units]

        def place(unit: Unit) -> tuple[int, int]:
            passage = unit.quote.passage
            return documents.index(passage.document_id), passage.chunk.start + unit.quote.start

        cut = frozenset(
            unit
            for unit, (which, at) in units.items()
            if self._candidates[which].outline.goes_on(at) and self._unit((which, at + 1)) not in units
        )
        is_entry = self._opens_entry(best) and references.is_lookup(self._question)
        return Excerpt(sorted(units, key=place), cut, self._unit(best), is_entry, self._candidates[best[0]])

    def _score(self, position: Position, wanted: set[str]) -> float:
        terms = self._terms[position]
        return (
            self._logits[position]
            + _MERIT_WEIGHT * self._candidates[position[0]].merit
            + _ASKED_WEIGHT * self._share(self._asked, terms, self._asked)
            + _WRITTEN_WEIGHT * self._share(wanted, terms, wanted)
            + _ENTRY_BONUS * self._opens_entry(position)
        )

    def _may_join(self, position: Position, best: Position) -> bool:
        """A row or an entry answers alone: another would be about something else. So do a message's own words."""
        if self._unit(position).is_quoted and not self._unit(best).is_quoted:
            return False
        outline = self._candidates[position[0]].outline
        if introduces(outline, position[1]) and any(unit.is_quoted for unit in outline.units):
            return False  # its date would pass for the answer
        alone = Kind.ROW in (self._unit(best).kind, self._unit(position).kind) or self._opens_entry(best)
        languages = {self._candidates[which].passage.language for which, _ in (position, best)}
        return not alone and len(languages) == 1 and not outline.is_label(position[1])

    def _with_context(self, position: Position, room: int) -> list[Position]:
        """The unit with its lead-ins, and with the list, listing or text that it stands in or announces."""
        which, at = position
        outline = self._candidates[which].outline
        kept = list(range(at, outline.past_labels(at) + 1))
        last = outline.block(kept[-1])[-1]
        if outline.announces(last) and self._words((which, each) for each in range(kept[-1], last)) < room / 2:
            kept += range(kept[-1] + 1, outline.past_labels(last + 1) + 1)
        items = outline.list_around(kept[-1]) or range(0)
        is_short = self._words((which, each) for each in {*kept, *items}) < room * _LIST_SHARE
        is_announced = items and at < items.start and outline.is_procedure(items)
        kept += items if is_announced or (is_short and not self._opens_entry(position)) else ()
        kept += [lead_in for each in kept for lead_in in outline.lead_ins(each)]
        shown = [each for each in dict.fromkeys(kept) if outline.units[each].kind is not Kind.COLUMNS]
        return [(which, each) for each in shown or kept]

    def _procedure(self, best: Position, wanted: set[str]) -> list[Position]:
        """The whole of the numbered list that the best units stand in or lead up to, with its lead-in."""
        floor = self._score(best, wanted) - _PROCEDURE_MARGIN
        scores = {position: self._score(position, wanted) for position in self._logits}
        for which, at in sorted((each for each in scores if scores[each] >= floor), key=lambda each: -scores[each]):
            outline = self._candidates[which].outline
            for items in filter(None, (outline.list_around(at), outline.list_after(at))):
                if outline.is_procedure(items) and self._unit((which, at)).quote.passage.source == self._source(best):
                    return [(which, each) for each in [*outline.lead_ins(items.start), *items]]
        return []

    def _with_neighbours(self, chosen: list[Position], best: Position) -> list[Position]:
        """Sentences lean on those beside them, so gaps are closed and the quote grows within its block."""
        for (which, at), (other, until) in itertools.pairwise(sorted(chosen)):
            if which == other and 1 < until - at <= _WIDEST_GAP + 1 and self._unit((which, at)).kind is not Kind.ROW:
                chosen = self._joined_if_it_fits(chosen, ((which, each) for each in range(at, until)), self._room)
        which, at = best
        outline = self._candidates[which].outline
        while (outline.is_label(at) or outline.announces(at)) and (which, at + 1) in chosen:
            at += 1
        for each in sorted(outline.block(at), key=lambda each: abs(each - at - 0.25)):
            is_announced = each and outline.announces(each - 1)
            room = self._room if is_announced else min(self._room, _PARAGRAPH_WORDS)
            chosen = self._joined_if_it_fits(chosen, [(which, each)], room)
            if (which, each) not in chosen:
                break
        return chosen

    def _with_what_follows(self, chosen: list[Position], best: Position) -> list[Position]:
        """Steps that nobody numbered run on to the end of their section."""
        which, at = best
        outline = self._candidates[which].outline
        if outline.list_around(at) or outline.units[at].kind is Kind.ROW:
            return chosen
        while at + 1 < len(outline.units) and outline.units[at + 1].kind is not Kind.HEADING:
            more = range(at + 1, outline.block(at + 1 + outline.announces(at + 1)).stop)
            chosen, at = self._joined_if_it_fits(chosen, ((which, each) for each in more), self._room), more[-1]
            if (which, at) not in chosen:
                break
        return chosen

    def _replies(self, position: Position) -> list[Position]:
        """To these words, wherever a message quotes them."""
        words = squeeze(self._unit(position).words)
        copies = [
            each for each in self._logits if (unit := self._unit(each)).is_quoted and squeeze(unit.words) == words
        ]
        return [(which, each) for which, at in copies for each in replies_to(self._candidates[which].outline, at)]

    def _or_its_reply(self, best: Position, wanted: set[str]) -> Position:
        own = [each for each in self._replies(best) if each in self._logits and not self._unit(each).is_quoted]
        floor = self._score(best, wanted) - _OWN_WORDS_MARGIN
        return self._best_for(wanted, [each for each in own if self._score(each, wanted) >= floor] or [best])

    def _with_replies(self, chosen: list[Position], best: Position) -> list[Position]:
        """Words that a message quotes come with its reply to them, which may correct them, and the other way round."""
        on_topic = self._best_for(set(), self._logits)
        if self._logits[best] < 0 and best in self._replies(on_topic):  # alone, it does not say what it is about
            return [*chosen, on_topic]
        if not (replies := self._replies(best)):
            return chosen
        candidate, texts = self._candidates[best[0]], [self._unit(each).described for each in replies]
        logits = dict(
            zip(replies, candidate.scope.answerhood(self._question, texts, candidate.passage.language), strict=True)
        )
        # The selector knows a new date or price for an answer, but not "It is off", so own words need not convince it.
        worthy = [each for each in logits if logits[each] > 0 or is_own_statement(self._unit(each))]
        worthy.sort(key=lambda each: -logits[each])
        shown = worthy[:1]
        for each in worthy[1:]:
            shown = self._joined_if_it_fits(shown, [each], _REPLY_WORDS)
        return [*(each for each in shown if logits[each] > 0), *chosen, *shown]

    def _source(self, position: Position) -> str:
        return self._candidates[position[0]].passage.source

    def _opens_entry(self, position: Position) -> bool:
        unit = self._unit(position)
        return bool(self._opening and unit.quote.start == unit.block[1] and self._opening.match(unit.text))

    def _share(self, wanted: set[str], held: set[str], whole: set[str]) -> float:
        def weight(terms: set[str]) -> float:
            return math.fsum(math.log(1 + len(self._terms) / (self._frequency[term] or 1)) for term in terms)

        return weight(wanted & held) / (weight(whole) or 1)

    def _words(self, positions: Iterable[Position]) -> int:
        units = list(map(self._unit, positions))
        return sum(map(word_count, [*(unit.text for unit in units), *{unit.columns for unit in units}]))

    def _unit(self, position: Position) -> Unit:
        return self._candidates[position[0]].outline.units[position[1]]
