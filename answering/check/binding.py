"""A fact belongs to its subject, row and column. This finds those that a claim has taken from another."""

from collections.abc import Sequence

from answering.check.facts import facts_in, keys_in
from answering.check.figures import Figure, figures_in
from answering.units import Unit
from core.text.analyzer import document_terms, query_terms


def misplaced(claim: str, units: Sequence[Unit]) -> list[str]:
    """The claim's words that the units have only of something else."""
    terms = set(document_terms(claim, units[0].quote.passage.language)) | {figure.value for figure in figures_in(claim)}
    cells = [cell for unit in units if unit.cells for cell in _in_other_columns(terms, unit)]
    prose = [unit for unit in units if not unit.cells]
    borrowed = [figure.text for figure, names in _subjects(claim) if names and _is_of_another(figure, names, prose)]
    return list(dict.fromkeys([*cells, *borrowed]))


def is_named(text: str, terms: set[str] | set[str | float], language: str) -> bool:
    own = set(query_terms(text, [language]))
    return bool(own) and own <= terms


def _in_other_columns(terms: set[str | float], row: Unit) -> list[str]:
    """A value that stands under another name than the one that the claim gives it, while that one's is not said."""
    language, cells = row.quote.passage.language, row.cells[1:]
    words = {name: set(query_terms(name.replace("_", " "), [language])) for name, _ in cells}
    named = {name for name, own in words.items() if own and own <= terms}
    named = {name for name in named if not any(words[name] < words[other] for other in named)}
    said = {name for name, cell in cells if _is_said(cell, terms, language)}
    return [cell for name, cell in cells if name in said - named] if named and not named & said else []


def _is_said(cell: str, terms: set[str | float], language: str) -> bool:
    figures = figures_in(cell)
    return figures[0].value in terms if len(figures) == 1 and figures[0].start < 2 else is_named(cell, terms, language)


def _is_of_another(figure: Figure, subject: set[str], units: Sequence[Unit]) -> bool:
    """Wherever the figure stands, it follows other names, and its subject has a figure of that kind of its own."""
    stated = [pair for unit in units for pair in _subjects(unit.plain)]
    owners = [names for other, names in stated if figure.agrees_with(other)]
    topics = set().union(*(keys_in(unit.topic) for unit in units))
    has_own = any(names & subject - topics and figure.is_like(other) for other, names in stated)
    return bool(owners) and all(names and not names & subject - topics for names in owners) and has_own


def _subjects(text: str) -> list[tuple[Figure, set[str]]]:
    """Each figure with the names since the one before it, or else with the names of that one."""
    pairs: list[tuple[Figure, set[str]]] = []
    start = 0
    for figure in figures_in(text):
        # Only the first stretch opens a sentence, where a capital says nothing.
        facts = facts_in("and" * bool(start) + text[start : figure.start], names=True)
        names = {fact.key for fact in facts if not fact.is_figure}
        pairs.append((figure, names or (pairs[-1][1] if pairs else set())))
        start = figure.start + len(figure.text)
    return pairs
