"""Expands what a LaTeX file defines for itself, and the quantities of siunitx."""

import re
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import regex

_GROUP = r"(?(DEFINE)(?<group>\{(?:[^{}\\]++|\\[\s\S]|(?&group))*+\}))"
_DEFINITION = regex.compile(
    _GROUP + r"\\(?:(?:(?:re)?new|provide|DeclareRobust)[cC]ommand|DeclareMathOperator|DeclareSIUnit|[gex]?def)\*?"
    r"\s*\{?\\(?<name>[a-zA-Z@]+)\}?\s*(?:\[(?<count>\d)\]\s*(?:\[(?<default>[^\]]*)\])?|(?<signs>(?:#\d)*))\s*(?<body>(?&group))"
)
_TOKEN = regex.compile(r"%.*|\\verb(\W).*?\1|(?s:\\begin\{verbatim\}.*?\\end\{verbatim\})|\\(?<name>[a-zA-Z@]+)|\\.")
_ARGUMENT = regex.compile(_GROUP + r"\s*(?<text>(?&group)|\\[a-zA-Z]+|\S)")
_OPTION = regex.compile(r"\s*\[([^\]]*)\]")
_MOST_GROWTH = 1_000_000  # characters; a definition may use itself
_DEEPEST = 20
# Each of siunitx's commands, with N for a number and U for a unit.
_QUANTITIES = {"SI": "N U", "qty": "N U", "num": "N", "si": "U", "unit": "U", "ang": "N°", "numrange": "N to N"}
_QUANTITIES |= {"SIrange": "N to N U", "qtyrange": "N to N U", "SIlist": "N U", "qtylist": "N U", "numlist": "N"}
_POWERS = {"squared": "²", "cubed": "³", "square": "²", "cubic": "³"}
_UNLIKE_PINT = {"celsius": "°C", "degreeCelsius": "°C", "degree": "°", "percent": r"\%", "litre": "L", "liter": "L"}


class _Macro(NamedTuple):
    body: str
    arguments: int
    default: str | None


def expand(source: str, kept: set[str]) -> str:
    """The `kept` commands mean the same however they are redefined."""
    macros: dict[str, _Macro] = {}
    room = _MOST_GROWTH + 10 * len(source)

    def expanded(text: str, depth: int) -> str:
        nonlocal room
        pieces, done, position = [], 0, 0
        room -= len(text)
        while room > 0 and depth < _DEEPEST and (token := _TOKEN.search(text, position)):
            name, position = token["name"], token.end()
            if name and (found := _DEFINITION.match(text, token.start())):
                count = int(found["count"] or len(found["signs"] or "") // 2)
                if found["name"] not in kept:
                    macros[found["name"]] = _Macro(found["body"][1:-1].replace("\\xspace", ""), count, found["default"])
                replacement, position = "", found.end()
            elif name in macros:
                replacement, position = _call(macros[name], text, position)
                replacement = expanded(replacement, depth + 1)
            elif name in _QUANTITIES:
                form = _QUANTITIES[name]
                values, position = _arguments(text, position, 1 + len(re.findall("[NU]", form)), "")
                parts = (expanded(value, depth + 1) for value in values[1:])
                replacement = re.sub("[NU]", lambda kind: (_number if kind[0] == "N" else _unit)(next(parts)), form)  # noqa: B023
            else:
                continue
            before = text[done : token.start()]
            # Or a command before it would swallow its first letters.
            pieces += [before, f"{{{replacement}}}" if re.search(r"\\[a-zA-Z]+\Z", before[-40:]) else replacement]
            done = position
        return "".join(pieces) + text[done:]

    return expanded(source, 0)


def _call(macro: _Macro, text: str, position: int) -> tuple[str, int]:
    values, position = _arguments(text, position, macro.arguments, macro.default)
    return re.sub(r"(?<!\\)#([1-9])", lambda sign: "".join(values[int(sign[1]) - 1 :][:1]), macro.body), position


def _arguments(text: str, position: int, count: int, default: str | None) -> tuple[list[str], int]:
    """With a default, the first is optional."""
    values = []
    if default is not None:
        option = _OPTION.match(text, position)
        values, position = ([option[1]], option.end()) if option else ([default], position)
    while len(values) < count:
        found = _ARGUMENT.match(text, position)
        value, position = (found["text"], found.end()) if found else ("", position)
        values.append(value[1:-1] if value.startswith("{") else value)
    return values, position


def _number(text: str) -> str:
    text = re.sub(r"(?<=[\d.]) *[eE]\+?(-?\d+)", r" × 10\\textsuperscript{\1}", text)
    return text.replace("+-", "±").replace(";", ", ")


def _unit(text: str) -> str:
    """Such as "km/h" for \\kilo\\metre\\per\\hour."""
    symbols, prefix, power = "", "", ""
    for word, literal in re.findall(r"\\([a-zA-Z]+)\s*|(\\?[^\\]+)", text):
        if literal:
            symbols += literal
        elif word in ("per", "tothe"):
            symbols = symbols.rstrip() + ("/" if word == "per" else "^")
        elif word in ("squared", "cubed"):
            symbols = symbols.rstrip() + _POWERS[word]
        elif word in _POWERS:
            power = _POWERS[word]
        elif word in _units()._prefixes:
            prefix = _units()._prefixes[word].symbol
        else:
            symbols, prefix, power = f"{symbols}{prefix}{_symbol(word)}{power} ", "", ""
    return symbols.strip()


def _symbol(name: str) -> str:
    with suppress(AttributeError):  # which pint's error for an unknown unit is
        return _UNLIKE_PINT.get(name) or str(_units().get_symbol(name))
    return name


@cache
def _units() -> Any:
    import pint

    return pint.UnitRegistry()
