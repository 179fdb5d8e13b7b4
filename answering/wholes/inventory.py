"""What a collection holds and how large a document is, from the catalog."""

from collections import Counter
from collections.abc import Sequence

from answering.answer import Answer, Sentence, Verdict
from answering.citing import cite_passage
from answering.plan import Turn
from answering.routes import Route
from answering.scope import SearchScope
from answering.tables.directory import Tables
from answering.units import word_count
from answering.wholes.naming import document_meant, subject_of
from core.text.analyzer import query_terms
from core.text.words import counted, listed

_MOST_NAMES = 200
_MOST_TABLES = 20


def inventory(scope: SearchScope, question: str) -> Answer | None:
    if subject_of(question, Route.INVENTORY):
        return None
    documents = scope.documents
    types = Counter(each.file_type.upper() or "text" for each in documents).most_common()
    kinds = f" ({', '.join(f'{count:,} {name}' for name, count in types)})" if types else ""
    opening = f"I have {counted(len(documents), 'document')}{kinds}{' within the filter' * bool(scope.filters)}."
    names = [each.source for each in documents]
    if len(names) > _MOST_NAMES:
        folders = Counter("/".join(name.split("/")[:-1][:2]) or "no folder" for name in names).most_common()
        names = [f"{folder}: {count:,}" for folder, count in folders]
        opening += " They are too many to name here; the Documents page and `quoth list` do. By folder:"
    return Answer(sentences=[Sentence(text=opening, verdict=Verdict.COMPUTED), *as_list(names)])


def as_list(names: Sequence[str], shown: int = 0) -> list[Sentence]:
    """`shown` names stand in the list already."""
    room = max(_MOST_NAMES - shown, 0)
    more = [f"and {len(names) - room:,} more"] if len(names) > room else []
    return [Sentence(text=name, gap="\n- ") for name in [*names[:room], *more]]


def size(scope: SearchScope, question: str, history: Sequence[Turn]) -> Answer | None:
    if not (document := document_meant(scope, question, Route.SIZE, history)):
        return None
    names = set(query_terms(f"{document.source.replace('/', ' ')} {document.title}"))
    if len(subject_of(question, Route.SIZE) - names) > len(subject_of(question, Route.SIZE) & names):
        return None  # "How many rows of stock.csv are in Oslo and empty?" is one for the table
    blocks, asked = scope.blocks(document.id), set(query_terms(question))
    tables = list(Tables(scope).parts_of(document))
    is_sheet = sum(table.origin.outline.size for table in tables) * 2 > len(blocks) and "pages" not in document.fields
    if is_sheet or (tables and asked & {"row", "column"}):
        sizes = [
            f"{counted(table.origin.outline.size, 'row')} and {counted(len(table.columns), 'column')}"
            + (
                f" ({counted(len(table.rows), 'row')} without totals and notes)"
                if len(table.rows) < table.origin.outline.size
                else ""
            )
            + (f" in {where}" if tables[1:] and (where := table.origin.outline.header.place.describe()) else "")
            for table in tables[:_MOST_TABLES]
        ]
        several = f"{counted(len(tables), 'table')}{', of which the first have' if tables[_MOST_TABLES:] else ':'} "
        text = f"{document.source} has {several if tables[1:] else ''}{listed(sizes)}, not counting column names."
    else:
        words = counted(
            sum(word_count(block.text) if not block.text.isascii() else len(block.text.split()) for block in blocks),
            "word",
        )
        pages = [
            counted(int(count), "slide" if document.file_type == "pptx" else "page")
            for count in document.fields.get("pages", ())[:1]
            if count.isdigit()
        ]
        text = f"{document.source} has {listed([*pages, f'about {words}'])}."
        text += "" if pages or "page" not in asked else " Quoth knows the number of pages only of PDF and PPTX files."
    cited = cite_passage(scope.passages(document.id)[0]).model_copy(update={"n": 1})
    return Answer(sentences=[Sentence(text=text, verdict=Verdict.COMPUTED, citations=(1,))], cited=[cited])
