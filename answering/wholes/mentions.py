"""Names every document that holds a word or a phrase, from the keyword index."""

import regex

from answering.answer import Answer, Sentence, Verdict
from answering.citing import Backed, Quote, compose
from answering.routes import Route
from answering.scope import SearchScope
from answering.units import units_of
from answering.wholes.inventory import as_list
from core.chunks import Passage
from core.text.words import counted
from retrieval.phrases import holds_phrases
from retrieval.results import Hit

_MOST_CITED = 30
_QUOTED = regex.compile(r"""(?<!\w)["“„«'‘](.+?)["”“»'’](?!\w)""")


def mentions(scope: SearchScope, question: str) -> Answer | None:
    if not (phrase := _phrase(question)):
        return None
    found = sorted(scope.holding(phrase), key=lambda passage: passage.source)
    if not found:
        text = f"None of the {counted(len(scope.documents), 'document')} has the words “{phrase}”."
        return Answer(sentences=[Sentence(text=text, verdict=Verdict.COMPUTED)])
    verb = "has" if len(found) == 1 else "have"
    opening = f"{len(found):,} of the {counted(len(scope.documents), 'document')} {verb} the words “{phrase}”:"
    cited = [Backed(Sentence(text=each.source, gap="\n- "), (_quote(each, phrase),)) for each in found[:_MOST_CITED]]
    others = map(Backed, as_list([each.source for each in found[_MOST_CITED:]], len(cited)))
    answer = compose([Backed(Sentence(text=opening, verdict=Verdict.COMPUTED)), *cited, *others])
    return answer.but(hits=list(map(Hit.unranked, found[:_MOST_CITED])))


def _phrase(question: str) -> str:
    """What stands in quotation marks, or else where an example of this route has its subject."""
    if quoted := _QUOTED.search(question):
        return quoted[1]
    frames = [example.lower().strip("?").partition("{}") for example in Route.MENTIONS.examples]
    openers = "|".join({before.split()[-1] for before, _, after in frames if not after.strip()})
    around = "|".join(f"{before.split()[-1]} (?P<words>.+?){after}" for before, _, after in frames if after.strip())
    ending = rf"\b(?:(?:the (?:word|term|phrase)|{openers})s? )+(?P<words>.+)"
    text = question.strip(" ?.!")
    found = regex.search(rf"\b(?:{around})$", text, regex.IGNORECASE) or regex.search(
        rf"(?<!^|\b(?:which|what|any|all|list|one) ){ending}", text, regex.IGNORECASE
    )
    return regex.sub(r"(?i)^(?:the|an?) (?:(?:word|term|phrase) )?", "", found["words"]) if found else ""


def _quote(passage: Passage, phrase: str) -> Quote:
    holding = (unit.quote for unit in units_of(passage) if holds_phrases(unit.text, [phrase], passage.language))
    return next(holding, Quote(passage, 0, passage.chunk.spans[0].end))
