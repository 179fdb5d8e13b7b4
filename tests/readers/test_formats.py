import subprocess
import sys
from pathlib import Path

import pytest

from core.documents import Block, Kind, Parsed
from core.errors import UnreadableError
from ingestion.readers import formats, text
from ingestion.readers.context import Context


@pytest.mark.parametrize("name", ["a.txt", "A.PDF", "notes/v1.2.Md", "scan.TIFF", "x.mdx", "server.log"])
def test_supported_names(name):
    assert formats.is_supported(name)


@pytest.mark.parametrize("name", ["a.exe", "pdf", "a.pdf.part", "a.md/b", ""])
def test_unsupported_names(name):
    assert not formats.is_supported(name)


def test_asking_imports_no_parser():
    code = (
        "import sys; from ingestion.readers.formats import is_supported; is_supported('a.pdf');"
        "print({'liteparse', 'markdown_it', 'chardet', 'PIL', 'yaml'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("secret.exe", b"MZ", "does not read this format"),
        ("secret.txt", b"", "empty"),
        ("secret.txt", b" \n\n\t\n", "No text"),
        ("secret.md", b"<!-- only a comment -->", "No text"),
        ("secret.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        ("secret.pdf", b"<!DOCTYPE html><html><body>Sign in</body></html>", "web page"),
        ("secret.pdf", b"PK\x03\x04 a zip file", "not a PDF"),
        ("secret.pdf", b"%PDF-1.7\nrubbish\n%%EOF", "damaged"),
        ("secret.png", b"plain words", "not an image"),
    ],
)
def test_failures_are_one_line_with_cause_and_remedy(name, data, cause):
    with pytest.raises(UnreadableError, match=cause) as caught:
        formats.read(name, data, Context())
    message = str(caught.value)
    assert "\n" not in message
    assert "secret" not in message
    assert ". " in message


def test_a_readers_crash_becomes_unreadable(monkeypatch):
    monkeypatch.setattr(text, "read", lambda data, context: [][0])
    with pytest.raises(UnreadableError, match="index out of range"):
        formats.read("a.txt", b"words", Context())


def test_text_is_normalized(monkeypatch):
    blocks = [
        Block(Kind.PARAGRAPH, " e\u0301\0 \ud800of\ufb01ce\xa0co\xadop "),
        Block(Kind.PARAGRAPH, "\0 \u200b"),
        Block(Kind.CODE, "\n  indented\r\nnext\n"),
        Block(Kind.ROW, " | b | "),
        Block(Kind.ROW, " |  | "),
    ]
    monkeypatch.setattr(text, "read", lambda data, context: Parsed(blocks, "A\n\ufb02y\0"))
    parsed = formats.read("a.txt", b"words", Context())
    assert [block.text for block in parsed.blocks] == ["é office coop", "  indented\nnext", " | b | "]
    assert parsed.title == "A fly"
