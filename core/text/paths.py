"""What a file's path says: its words, and the date or version that is stamped into it."""

import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath

import regex

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_STAMP = regex.compile(
    r"(?<![\p{L}\d])(?:(?:fy)?(?P<year>(?:19|20)\d\d)(?:(?P<dash>[-_.]?)(?P<month>0[1-9]|1[0-2])"
    r"(?:(?P=dash)(?P<day>0[1-9]|[12]\d|3[01]))?)?|(?:v|ver|version|rev)[-_. ]?(?P<version>\d{1,3}(?:\.\d{1,3})*))"
    r"(?![\p{L}\d])",
    regex.IGNORECASE,
)
_WRITTEN_MONTH = "|".join(rf"{name[:3]}(?:{name[3:]}|t)?" for name in _MONTHS)
_WRITTEN_DATE = regex.compile(
    rf"\b(?:(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of)? )?(?P<month>{_WRITTEN_MONTH})\b\.?"
    r"(?: (?P<day>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<year>(?:19|20)\d\d)\b)?",
    regex.IGNORECASE,
)


@dataclass(frozen=True, order=True)
class Stamp:
    """A date or a version. A part that is not stated is 0."""

    year: int = 0
    month: int = 0
    day: int = 0
    version: tuple[int, ...] = ()

    def covers(self, other: "Stamp") -> bool:
        """2015 covers 15 December 2015, and that day covers a file that is stamped 2015."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        agreements = [own == theirs for own, theirs in pairs if own and theirs]
        return bool(agreements) and all(agreements)


def composed(name: str) -> str:
    """The spelling in which names are compared. macOS may store é as e and an accent, which nobody types."""
    return unicodedata.normalize("NFC", name)


def path_words(source: str) -> str:
    """The folders and the file's name, with a date also as people write it."""
    path, stamp = PurePosixPath(source), stamp_of(source)
    written = f"({stamp.day or ''} {_MONTHS[stamp.month - 1]} {stamp.year})" if stamp and stamp.month else ""
    return " ".join([*path.parent.parts, path.stem, written]).strip()


def stamp_of(source: str) -> Stamp | None:
    """The last one, since a file's name says more than its folder's."""
    return next(map(_stamp, reversed(list(_STAMP.finditer(source)))), None)


def series_of(source: str) -> str:
    """What the paths of a document's versions have in common."""
    unstamped = _STAMP.sub("", source.removesuffix(PurePosixPath(source).suffix))
    return " ".join(regex.findall(r"[\p{L}\d]+", unstamped.casefold()))


def stamps_in(question: str) -> list[Stamp]:
    """A month counts only beside a day or a year, since "may" and "march" are words too."""
    stamps = []
    for found in _WRITTEN_DATE.finditer(question):
        if found["day"] or found["year"]:
            month = 1 + [name[:3] for name in _MONTHS].index(found["month"][:3].title())
            stamps.append(Stamp(int(found["year"] or 0), month, int(found["day"] or 0)))
            question = question.replace(found[0], " ")
    return [*stamps, *map(_stamp, _STAMP.finditer(question))]


def without_stamps(text: str) -> str:
    return _STAMP.sub(" ", _WRITTEN_DATE.sub(lambda found: " " if found["day"] or found["year"] else found[0], text))


def _stamp(found: regex.Match[str]) -> Stamp:
    version = tuple(map(int, found["version"].split("."))) if found["version"] else ()
    return Stamp(int(found["year"] or 0), int(found["month"] or 0), int(found["day"] or 0), version)
