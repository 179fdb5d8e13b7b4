"""Numbers as people write them, in a cell or in a sentence. This is the one place that gives digits their value."""

import re
from decimal import Decimal
from typing import NamedTuple

MAGNITUDES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9, "trillion": 10**12}
SHORT_MAGNITUDES = {"k": 10**3, "m": 10**6, "b": 10**9}  # in lower case, m and b need a currency's sign before them
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN)"

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0xFFE1: ord("£"), 0xFFE5: ord("¥")}
_BLANKS = " '’"
_WITH_POINT = rf"(?:[1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+|(?:[{_BLANKS}]\d{{3}})+)(?!\d|,\d)|\d+)(?:\.\d+)?"
_WITH_COMMA = rf"(?:[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+|(?:[{_BLANKS}]\d{{3}})+)(?!\d)|\d+)(?:,\d+)?"
_NOTATIONS = {".": re.compile(rf"{_WITH_POINT}|\.\d+"), ",": re.compile(_WITH_COMMA)}
# In a sentence, "1,2,3" is a list and "1.2.3" a version.
_ENDS = rf"(?![.,]?\d|[{_BLANKS}]\d{{3}},\d\d?(?!\d))"
DIGITS = rf"(?:(?:{_WITH_POINT}|(?<!\d,){_WITH_COMMA}){_ENDS}|\d+(?:\.\d+)?)"

_CELL = re.compile(
    rf"(?P<before>[-−–+( ]*)(?P<currency>{CURRENCY})?(?P<between>[-−–+( ]*)"
    rf"(?P<digits>\.?\d(?:[\d.,{_BLANKS}]*\d)?)(?P<exponent>[eE][-+]?\d\d?)?(?: ?\)|st|nd|rd|th)?"
    rf"(?: ?(?P<magnitude>(?i:{'|'.join(MAGNITUDES)})|[kKMB]|(?(currency)[mb]|(?!)))\b)?"
    rf" ?(?P<unit>{CURRENCY}|%|°?[^\W\d_]{{1,8}}(?:/\w{{1,3}})?)?(?P<after>\)|-)?[*†‡]*"
)


class Number(NamedTuple):
    readings: dict[str, Decimal]  # by decimal mark; "1.234" has two that differ
    unit: str = ""


def narrowed(text: str) -> str:
    """Without the wide forms that East Asian keyboards type. NFKC would also make 5² into 52."""
    return text if text.isascii() else text.translate(_NARROW)


def readings(digits: str) -> dict[str, Decimal]:
    """The value under each decimal mark that makes it a number."""
    if digits.isdecimal():
        return dict.fromkeys(_NOTATIONS, Decimal(digits))
    return {
        mark: Decimal(re.sub(rf"[^\d{mark}]", "", digits).replace(",", "."))
        for mark, notation in _NOTATIONS.items()
        if notation.fullmatch(digits)
    }


def value_of(digits: str) -> Decimal:
    """The value of a match of `DIGITS`. Where both marks would do, it is read as in English."""
    return next(iter(readings(digits).values()))


def parse_number(cell: str) -> Number | None:
    """A cell that is one number, with its sign, magnitude and unit."""
    if cell.isdecimal():
        return Number(readings(cell))
    if not (found := _CELL.fullmatch(narrowed(cell))) or not (values := readings(found["digits"])):
        return None
    magnitude = (found["magnitude"] or "").lower()
    scale = Decimal(f"1{found['exponent'] or ''}") * MAGNITUDES.get(magnitude, SHORT_MAGNITUDES.get(magnitude, 1))
    if (found["before"] + found["between"] + (found["after"] or "")).strip(" +)"):
        scale = -scale
    return Number({mark: value * scale for mark, value in values.items()}, found["currency"] or found["unit"] or "")
