"""Subtitles and transcripts, as paragraphs that each begin with their time."""

import html
import re
from datetime import timedelta

import pysubs2

from core.documents import Block, Kind, Parsed
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.decoding import decode
from ingestion.readers.lines import unwrap

_VOICE = re.compile(r"<v(?:\.\S+)? ([^>]+)>")
_STYLING = re.compile(r"</?(?:[biusv]|c|font|lang|ruby|rt|\d[\d:.]+)(?:[. ][^>]*)?>|\{\\[^}]*\}", re.I)
_PAUSE = 3000  # milliseconds
_LONG, _TOO_LONG = 300, 900  # characters of a paragraph, which ends with a sentence if it can


def read(data: bytes, context: Context) -> Parsed:
    try:
        cues = pysubs2.SSAFile.from_string(decode(data, context).lstrip(), keep_html_tags=True)
    except pysubs2.Pysubs2Error as error:
        raise UnreadableError("It holds no subtitles, whatever its name says. Give it the right extension.") from error
    paragraphs: list[tuple[int, list[str]]] = []
    shown: list[str] = []
    end, speaker = 0, ""
    for cue in sorted(cue for cue in cues if not (cue.is_comment or cue.is_drawing)):
        # The library leaves the notes and the name that follow a WebVTT cue in its text.
        text = cue.text.partition("\\N\\N")[0] if cues.format in ("srt", "vtt") else cue.plaintext.replace("\n", "\\N")
        voice = found[1] if (found := _VOICE.match(text)) else cue.name
        text = _STYLING.sub("", _VOICE.sub(r"\1: ", text[found.end() if found else 0 :]))
        before, shown = shown, [line.strip() for line in html.unescape(text).split("\\N") if line.strip()]
        # Captions that roll up repeat the last line of the cue before.
        lines = shown[1:] if shown and shown[:1] == before[-1:] and cue.start <= end else shown
        if lines and (not paragraphs or voice != speaker or cue.start - end > _PAUSE or _is_full(paragraphs[-1][1])):
            paragraphs.append((cue.start, [f"{voice}:"] if voice else []))
        if lines:
            paragraphs[-1][1].extend(lines)
        end, speaker = cue.end, voice
    return Parsed(
        [Block(Kind.PARAGRAPH, f"({timedelta(seconds=start // 1000)}) {unwrap(lines)}") for start, lines in paragraphs]
    )


def _is_full(lines: list[str]) -> bool:
    return sum(map(len, lines)) > (_LONG if lines[-1].endswith((".", "?", "!", "。")) else _TOO_LONG)
