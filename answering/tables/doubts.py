"""The features from which the chance that a query of the built-in model answers its question is estimated."""

import math

from sqlglot import exp

from answering.tables.describing import Description
from answering.tables.finding import Found, column_stems, stems, title_stems
from answering.tables.grammar import asked_figures
from answering.tables.query import QueryResult
from answering.write_built_in import BuiltInWriter
from core.models.guided import Guided

_JUDGING = "Question: {}\n\nCalculation: {}\n\nDoes this calculation give what the question asks for? Reply Yes or No."


def features(
    writer: BuiltInWriter, question: str, found: Found, replies: list[Guided], result: QueryResult
) -> dict[str, float]:
    reply = replies[-1]
    tree, asked = result.syntax.tree, stems(question)
    columns = [each.column for each in result.syntax.sources(tree)]
    used = stems(" ".join([*(each.name for each in columns), *(each.name for each in tree.find_all(exp.Literal))]))
    titles = set().union(*map(title_stems, found.tables))
    known = titles.union(
        stems(found.note.word if found.note else ""),
        *map(column_stems, found.tables),
        *(each.words for each in found.named),
    )
    numbers = {float(each.name) for each in tree.find_all(exp.Literal) if each.is_number} | {
        float(w) for w in used if w.isdecimal()
    }
    stated = asked_figures(question)
    told = Description(result).what
    return {
        "regret": math.log1p(reply.regret),
        "surprise": math.log1p(reply.surprise),
        "unknown_words": len({each for each in asked - known - used if each.isalpha()}) / max(len(asked), 1),
        "unused_hints": bool({each for each in asked - used - titles if each.isalpha()} & column_stems(found.table)),
        "unused_figures": any(
            not {abs(each), each % 100, each / 100} & numbers and f"{each:.0f}" not in titles for each in stated
        ),
        "retried": len(replies) > 1,
        "subqueries": bool(tree.find(exp.Subquery)),
        "several_rows": len(result.rows) > 1,
        "is_zero": result.rows in ([], [[0]]),
        "agreement": writer.agreement([{"role": "user", "content": _JUDGING.format(question[:600], told[:600])}]),
    }
