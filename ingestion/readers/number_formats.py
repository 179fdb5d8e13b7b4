"""Shows a number as Excel's format code says. What is not understood gives the plain value."""

import calendar
import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

from core.documents import Stored

_ISO_DATE = "yyyy-mm-dd"
# A file gives these by number alone. Dates that follow the viewer's region are shown in unambiguous ISO order.
BUILT_IN_FORMATS = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    **dict.fromkeys((5, 6), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), _ISO_DATE),
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: f"{_ISO_DATE} h:mm",
    32: "h:mm",
    33: "h:mm:ss",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    **dict.fromkeys((37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
}

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]", re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d*\.?\d+)\]")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)

_Tokens = tuple[str, ...]


def show_number(value: float, code: str, *, counts_from_1904: bool = False) -> str:
    try:
        tokens, needs_sign = _section_for(value, _sections(code))
        if _is_date(tokens):
            return _date(value, tokens, counts_from_1904)
        shown = " ".join(_number(abs(value), tokens).split())
    except (ValueError, ArithmeticError):
        return _plain(value)
    return f"-{shown}" if needs_sign and re.search("[1-9]", shown) else shown


def read_number(value: float, code: str, *, counts_from_1904: bool = False) -> tuple[str, Stored | None]:
    """The cell as it is shown, and its value unless that is the whole number shown. A format rounds and abridges."""
    shown = show_number(value, code, counts_from_1904=counts_from_1904)
    with suppress(ValueError, ArithmeticError):
        if value >= 0 and _is_date(tokens := _section_for(value, _sections(code))[0]):
            seconds = round(value * 86400, 3)
            if any(token[0] in "yYdD" or token.lower().startswith("mmm") for token in tokens):
                return shown, _moment(seconds, counts_from_1904).isoformat().removesuffix("T00:00:00")
            return shown, f"PT{_plain(seconds)}S"
    return shown, value if math.isfinite(value) and not (shown.isdecimal() and float(shown) == value) else None


def _plain(value: float) -> str:
    """Excel keeps 15 digits, which hides the error of binary fractions."""
    text = f"{value + 0.0:.15g}"
    return f"{Decimal(text):f}" if 1e-10 < abs(value) < 1e21 else text.upper()


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Tokens]:
    sections: list[_Tokens] = [()]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append(())
        else:
            sections[-1] += (token,)
    return [section for section in sections[:3] if "@" not in section] or [("General",)]


def _section_for(value: float, sections: list[_Tokens]) -> tuple[_Tokens, bool]:
    """The section that applies, and whether a minus must be added to it."""
    if any(map(_condition, sections)):
        for section in sections:
            test = _condition(section)
            if not test or _COMPARISONS[test[1]](value, float(test[2])):
                return section, value < 0 and not {"-", "\\-", "("} & set(section[:3])
        raise ValueError("no section applies")
    if value < 0 and len(sections) > 1:
        # A sign that is shown by colour alone would be lost in plain text.
        return sections[1], _literals(sections[1]) == _literals(sections[0])
    return sections[2 if value == 0 and len(sections) > 2 else 0], value < 0


@lru_cache(maxsize=1024)
def _condition(tokens: _Tokens) -> re.Match[str] | None:
    return next(filter(None, map(_CONDITION.fullmatch, tokens)), None)


@lru_cache(maxsize=1024)
def _is_date(tokens: _Tokens) -> bool:
    return any(map(_DATE_PART.fullmatch, tokens))


def _literals(tokens: _Tokens) -> str:
    return "".join(map(_literal, tokens)).replace(" ", "")


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # colours, conditions and padding
        return ""
    return token[1:-1] if token[0] == '"' else token.removeprefix("\\")


def _number(value: float, tokens: _Tokens) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(_plain(value) if token.lower() == "general" else _literal(token) for token in tokens)
    if "/" in tokens[places[0] : places[-1] + 2]:
        raise ValueError("a fraction")
    number = Decimal(f"{value:.15g}").scaleb(2 * tokens.count("%"))
    point = tokens.index(".") if "." in tokens[: places[-1] + 2] else places[-1] + 1
    if exponent := next((index for index, token in enumerate(tokens) if token.upper() in ("E+", "E-")), None):
        return f"{float(number):.{sum(point < index < exponent for index in places)}E}"
    whole_places = [index for index in places if index < point]
    fraction_places = places[len(whole_places) :]
    # A comma between digits groups thousands. One after them divides by a thousand.
    is_grouped = bool(whole_places) and "," in tokens[places[0] : whole_places[-1]]
    number = number.scaleb(-3 * tokens[places[-1] :].count(","))
    rounded = _ROUNDING.quantize(number, Decimal(1).scaleb(-len(fraction_places)))
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    fraction = fraction.rstrip("0").ljust(sum(tokens[index] == "0" for index in fraction_places), "0")

    shown = ["" if token in (*_DIGITS, ",") else _literal(token) for token in tokens]
    for index, digit in zip(fraction_places, fraction, strict=False):
        shown[index] = digit
    if not fraction and tokens[point : point + 1] == (".",):
        shown[point] = ""
    if is_grouped:
        whole = whole and f"{int(whole):,}"
    else:
        for index in reversed(whole_places[1:]):
            whole, shown[index] = whole[:-1], whole[-1:]
    first = min(places[0], point)
    shown[first] = whole + shown[first]
    return "".join(shown)


def _moment(seconds: float, counts_from_1904: bool) -> datetime:
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 31 if seconds < 60 * 86400 else 30)
    return epoch + timedelta(seconds=seconds)


def _date(days: float, tokens: _Tokens, counts_from_1904: bool) -> str:
    if days < 0:
        raise ValueError("before the first date")
    decimals = tokens.count("0")
    seconds = round(days * 86400, decimals)
    moment = _moment(seconds, counts_from_1904)
    codes = [token.lower() for token in tokens]
    parts = [index for index, code in enumerate(codes) if _DATE_PART.fullmatch(code)]
    units = "".join(codes[index].lstrip("[")[0] for index in parts)
    hour = (moment.hour % 12 or 12) if {"am/pm", "a/p"} & set(codes) else moment.hour
    half = "AM" if moment.hour < 12 else "PM"
    fraction = iter(f"{moment.microsecond:06}")

    shown = []
    for token, code in zip(tokens, codes, strict=True):
        if code in ("e", "g", "b", "a"):  # eras and weekdays of other calendars
            return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
        shown.append(next(fraction, "0") if code == "0" else {"am/pm": half, "a/p": half[0]}.get(code, _literal(token)))
    for order, index in enumerate(parts):
        unit, size = units[order], len(codes[index].strip("[]"))
        if codes[index][0] == "[":
            shown[index] = f"{int(seconds // {'h': 3600, 'm': 60, 's': 1}[unit]):0{size}}"
        elif unit == "y":
            shown[index] = f"{moment.year}" if size > 2 else f"{moment.year % 100:02}"
        elif unit in "md" and size > 2:
            name = calendar.month_name[moment.month] if unit == "m" else calendar.day_name[moment.weekday()]
            shown[index] = name[:3] if size == 3 else name
        else:
            is_minute = units[:order].endswith("h") or units[order + 1 :].startswith("s")
            numbers = {"m": moment.minute if is_minute else moment.month, "d": moment.day, "h": hour}
            shown[index] = f"{numbers.get(unit, moment.second):0{min(size, 2)}}"
    return "".join(shown)
