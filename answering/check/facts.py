"""The numbers, identifiers and names in a sentence: what a source either has or plainly lacks."""

from dataclasses import dataclass

import regex

from core.text.analyzer import document_terms, is_stop_word
from core.text.numbers import DIGITS, MAGNITUDES, value_of

SPELLED = {
    word: str(number)
    for words, numbers in (
        ("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen", range(16)),
        ("sixteen seventeen eighteen nineteen", range(16, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 101, 10)),
        ("once twice", (1, 2)),
        ("first second third fourth fifth sixth seventh eighth ninth tenth", range(1, 11)),
    )
    for word, number in zip(words.split(), numbers, strict=True)
}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SHORT_MONTHS = {short: month for month in _MONTHS for short in (month[:3], month[:4])}
_ALSO_PLAIN_WORDS = ("one", "once", "first", "second", "third")
_TOKEN = regex.compile(
    r"(?P<identifier>[A-Za-z]+[-_.]?\d\w*(?:[-.]\d\w*)*|\d+(?:\.\d+){2,}|[A-Za-z]\w*_\w+)"
    rf"|(?P<number>{DIGITS})(?:st|nd|rd|th)?"
    r"|(?<=\d\W?)[CF]\b|(?P<word>\p{Latin}+)"
)
_OPENING = regex.compile(r"(?:^|[.:!?(\"“*]\s*|\s[-–—]\s)[^\w]*\Z")
# What leads up to the number of one of the writer's own steps.
_WORKED_OUT = regex.compile(r"\b[Ss]teps? (?:\d+(?:-| and | to ))?\Z")


@dataclass(frozen=True)
class Fact:
    text: str
    key: str
    is_figure: bool  # must stand in the very words that back the sentence; a name may stand anywhere in the passage
    accuses: bool = True  # False where a writer may have got it by counting, as in "there are two ways"


def facts_in(sentence: str, *, names: bool) -> list[Fact]:
    """`names` are told by their capitals, which works in English but not in German."""
    facts = []
    for token in _TOKEN.finditer(sentence):
        text, lower = token[0], token[0].lower()
        if token["identifier"]:
            facts.append(Fact(text, document_terms(text)[0], is_figure=False))
        elif token["number"]:
            worked_out = _WORKED_OUT.search(sentence, endpos=token.start())
            facts.append(Fact(text, _number(token["number"]), is_figure=True, accuses=not worked_out))
        elif not token["word"] or not names or lower in _ALSO_PLAIN_WORDS:
            continue
        elif lower in SPELLED or lower in MAGNITUDES:
            facts.append(Fact(text, SPELLED.get(lower, lower), is_figure=True, accuses=False))
        elif text[0].isupper() and len(text) > 1 and not _OPENING.search(sentence, endpos=token.start()):
            if lower in _MONTHS or lower in _SHORT_MONTHS:
                facts.append(Fact(text, _SHORT_MONTHS.get(lower, lower), is_figure=True))
            elif not is_stop_word(text):
                facts.append(Fact(text, document_terms(text)[0], is_figure=False))
    return list({fact.key: fact for fact in facts}.values())


def keys_in(source: str) -> set[str]:
    """Every key by which a fact could be found in `source`. The parts of 3.8 are not among them."""
    keys = {term for term in document_terms(source) if not term.isdigit()}
    for token in _TOKEN.finditer(source):
        lower = token[0].lower()
        if token["number"]:
            keys.add(_number(token["number"]))
        elif token["identifier"]:
            keys.update(map(_number, regex.findall(r"\d+(?:\.\d+)?", lower)))
            keys.update(document_terms(lower))
        else:
            keys.add(SPELLED.get(lower) or _SHORT_MONTHS.get(lower, lower))
    keys.update(_MONTHS[int(month) - 1] for month in regex.findall(r"\d{4}-(0[1-9]|1[0-2])-\d\d", source))
    return keys


def _number(text: str) -> str:
    whole, _, fraction = f"{value_of(text):f}".partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".rstrip(".")
