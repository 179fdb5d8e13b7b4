"""Which pages were read by OCR or only in part, and how that is said."""

from collections import defaultdict
from enum import StrEnum
from itertools import groupby


class Note(StrEnum):
    UNREAD = "No text could be read on {}."
    SCANNED = "OCR read {}, so check names and figures against the original."
    PART_OF_TABLE = "A scanned table on {} was read only in part: cells are missing. Add it as a spreadsheet."
    PICTURE_READ = "OCR read pictures on {}, so check names and figures against the original."
    PICTURE = "Text in pictures on {} could not all be read. Add a sharper copy as a file of its own."
    GLYPHS = "A font on {} does not say what some signs or letters are, so check figures against the original."


class Notes:
    def __init__(self) -> None:
        self.pages: dict[Note, list[int]] = defaultdict(list)

    def add(self, note: Note, page: int) -> None:
        if page not in self.pages[note]:
            self.pages[note].append(page)

    def warnings(self) -> list[str]:
        return [note.format(_named(self.pages[note])) for note in Note if note in self.pages]


def _named(pages: list[int]) -> str:
    runs = groupby(enumerate(sorted(pages)), key=lambda pair: pair[1] - pair[0])
    ranges = [[page for _, page in run] for _, run in runs]
    named = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in ranges)
    return f"page{'s' * (len(pages) > 1)} {named}"
