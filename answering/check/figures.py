"""A figure is its value, sign, unit, currency and comparison. Code compares those; no model is trusted with them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import regex

from answering.check.facts import SPELLED
from core.text.analyzer import is_stop_word
from core.text.numbers import DIGITS, MAGNITUDES, SHORT_MAGNITUDES, value_of

_CURRENCIES = {"$": "dollars? usd", "€": "euros? eur", "£": "gbp", "¥": "yen jpy", "₹": "rupees? inr"}
_CURRENCY_WORDS = {
    sign: regex.compile(rf"(?:{words.replace(' ', '|')})\b", regex.I) for sign, words in _CURRENCIES.items()
}
_LOWER_BOUND = r"[>≥]=?|above|over|more than|greater than|higher than|at least|exceed(?:s|ing)?|minimum(?: of)?|after"
_UPPER_BOUND = r"[<≤]=?|below|under|less than|fewer than|lower than|at most|up to|within|maximum(?: of)?|before"
_FIGURE = regex.compile(
    rf"(?:(?<!\w)(?P<not>not? (?:be )?)?(?:(?P<lower>{_LOWER_BOUND})|(?P<upper>{_UPPER_BOUND})) ?)?"
    r"(?P<minus>(?<![\w)%°]|\d )[-−]|\bminus |\bnegative )?(?:(?P<currency>[$€£¥₹]) ?)?(?P<bracket>\((?=[\d,.]+\)))?"
    rf"(?<![\w.])(?:(?P<digits>{DIGITS})(?!\.\d)|(?P<spelled>{'|'.join(SPELLED)})\b)"
    r"(?:\^(?P<power>-?\d{1,2}))?"
    rf"(?: ?(?P<magnitude>{'|'.join(MAGNITUDES)})\b)?"
    r"(?=[- ]?(?P<unit>(?:°|degrees?) ?(?:C|F|Celsius|Fahrenheit)\b|%|per ?cent\b|[$€£¥₹](?! ?\d)"
    r"|\p{L}+(?:/\p{L}+)?(?![\p{L}\d])))?",
    regex.IGNORECASE,
)
_RANGE = regex.compile(r" ?(?:[-–]|to|and|or) ?")
# pint reads these as the speed of light, picometres, moles and turns.
_NO_UNITS = {"c", "pm", "PM", "AM", "M", "cycle", "cycles"}
_ALSO_WORDS = {"m", "s", "t"}  # stop words that are units after a figure


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    value: float
    step: float  # of its last significant digit, which is how far it may have been rounded
    unit: str  # pint's name for it, a currency's sign, or nothing
    bound: int  # 1 for a least value, -1 for a greatest
    is_unsigned: bool = False  # in brackets, which accounts use for a minus

    def has_digits_of(self, other: "Figure") -> bool:
        return abs(self.value) == abs(other.value)

    def agrees_with(self, source: "Figure") -> bool:
        """It is the source's figure, as it stands, converted or rounded."""
        if self.bound * source.bound < 0:
            return False
        if self.unit and source.unit and self.unit != source.unit:
            converted = _converted(source.value, source.unit, self.unit)
            return converted is not None and abs(converted - self.value) <= min(self.step, abs(converted) / 20) + 1e-9
        if source.is_unsigned or self.is_unsigned:
            return self.has_digits_of(source)
        is_rounded = self.step > source.step and abs(source.value - self.value) <= min(
            self.step / 2, abs(self.value) / 20
        )
        is_a_year = not self.unit and (self.step == 10 or (self.text.isdigit() and 1800 <= self.value <= 2200))
        return self.value == source.value or (is_rounded and not is_a_year)

    def is_like(self, other: "Figure") -> bool:
        """Whether one could be mistaken for the other."""
        return self.unit == other.unit or _converted(1, self.unit, other.unit) is not None


def figures_in(text: str) -> list[Figure]:
    found = list(_FIGURE.finditer(text))
    units = [_unit(each) for each in found]
    for at in reversed(range(len(found) - 1)):  # in "5 to 8 kg", both are kilograms
        if not units[at] and _RANGE.fullmatch(text[found[at].end() : found[at + 1].start()]):
            units[at] = units[at + 1]
    return [_figure(each, unit) for each, unit in zip(found, units, strict=True)]


def altered(claimed: Iterable[Figure], source: str) -> list[Figure]:
    """The figures that have the digits of one in the source, and another sign, unit, currency or comparison."""
    stated = figures_in(source)
    return [
        figure
        for figure in claimed
        if any(map(figure.has_digits_of, stated)) and not any(map(figure.agrees_with, stated))
    ]


def has_unstated_currency(figure: Figure, source: str) -> bool:
    return figure.unit in _CURRENCIES and figure.unit not in source and not _CURRENCY_WORDS[figure.unit].search(source)


def _figure(found: regex.Match[str], unit: str) -> Figure:
    digits = format(value_of(found["digits"] or SPELLED[found["spelled"].lower()]), "f")
    whole, _, fraction = digits.partition(".")
    step = 10.0 ** (-len(fraction) if fraction else len(whole) - len(whole.rstrip("0") or "0"))
    short = SHORT_MAGNITUDES.get((found["unit"] or "").lower()) if found["currency"] else None
    scale = MAGNITUDES.get((found["magnitude"] or "").lower(), short or 1)
    value = (
        float(digits) ** int(found["power"]) if found["power"] and 0 < float(digits) < 100 else float(digits)
    ) * scale
    bound = (bool(found["lower"]) - bool(found["upper"])) * (-1 if found["not"] else 1)
    text = found[0] + (f" {found['unit']}" if unit and found["unit"] and not found["currency"] else "")
    value = round(-value if found["minus"] else value, 12)
    return Figure(text, found.start(), value, step * scale, unit, bound, bool(found["bracket"]))


def _unit(found: regex.Match[str]) -> str:
    word = found["currency"] or found["unit"] or ""
    if sign := next((sign for sign, words in _CURRENCY_WORDS.items() if word == sign or words.fullmatch(word)), None):
        return sign
    if scale := regex.fullmatch(r"(?:°|degrees?)? ?(C|F)(?:elsius|ahrenheit)?", word):
        return _named(f"deg{scale[1]}")
    if word in _NO_UNITS:
        return ""
    return (
        "" if is_stop_word(word) and word not in _ALSO_WORDS and not word.isupper() else _named(word.replace(" ", ""))
    )


@lru_cache(maxsize=4096)
def _named(word: str) -> str:
    import pint

    for spelling in filter(None, (word, word.lower()) if len(word) > 2 else (word,)):
        with suppress(pint.PintError, ValueError, TypeError, AssertionError):
            return str(_registry().parse_units(spelling))
    return ""


def _converted(value: float, unit: str, wanted: str) -> float | None:
    import pint

    if not unit or not wanted or _CURRENCIES.keys() & {unit, wanted}:
        return None
    with suppress(pint.PintError):
        return float(_registry().Quantity(value, unit).to(wanted).magnitude)
    return None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
