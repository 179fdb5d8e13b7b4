import pytest

from core.errors import UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context
from tests.support.files import zipped


def placed(parsed):
    return [(block.place.part, block.text) for block in parsed.blocks if block.kind != "heading"]


def test_an_archive_gives_its_documents_and_names_the_rest():
    inner = zipped({"b.md": "Bravo."})
    files = {
        "x/a.txt": "Alpha.",
        "in.zip": inner,
        "c.pdf": "no",
        "d.mp3": "x",
        "__MACOSX/._a.txt": "x",
        ".env.txt": "x",
    }
    parsed = formats.read("a.zip", zipped(files), Context())
    assert placed(parsed) == [("in.zip / b.md", "Bravo."), ("x/a.txt", "Alpha.")]
    assert [warning[:25] for warning in parsed.warnings] == ["File c.pdf: It is not a P", "Quoth does not read the f"]


def test_a_name_in_utf8_that_is_not_marked_as_such():
    data = zipped({"cafXX.txt": "Espresso."}).replace(b"cafXX", "café".encode())
    assert placed(formats.read("a.zip", data, Context())) == [("café.txt", "Espresso.")]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("見積書_表", "cp932"),
        ("会议记录", "cp936"),
        ("會議記錄", "cp950"),
        ("회의록", "cp949"),
        ("Отчёт за май", "cp866"),
        ("Übersicht März", "cp850"),
        ("Größe", "cp850"),
        ("résumé", "cp850"),
    ],
)
def test_a_name_in_the_encoding_of_windows(name, encoding):
    stand_in = "X" * len(name.encode(encoding))
    data = zipped({f"{stand_in}.txt": "Hi."}).replace(stand_in.encode(), name.encode(encoding))
    assert placed(formats.read("a.zip", data, Context())) == [(f"{name}.txt", "Hi.")]


def test_archives_in_an_archive_share_its_limits():
    inner = zipped({"a.txt": "word " * 200})
    parsed = formats.read("a.zip", zipped({f"{n}.zip": inner for n in range(3)}), Context(max_unpacked_bytes=5000))
    assert (len(placed(parsed)), "unpacks to more" in parsed.warnings[0]) == (1, True)
    for _ in range(10):
        inner = zipped({"a.zip": inner})
    with pytest.raises(UnreadableError, match="inside more than 8"):
        formats.read("a.zip", inner, Context())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mailbox(newline):
    def message(sender, body):
        return f"From {sender} Mon Jan  6 09:00:00 2031\nFrom: {sender}\nSubject: Ferry\n\n{body}\n\n"

    box = message("a@example.com", "From 07:40 it runs.\n\n>From the pier.") + message("b@example.com", "Thanks.")
    parsed = formats.read("a.mbox", box.replace("\n", newline).encode(), Context())
    assert [pair for pair in placed(parsed) if "Subject" not in pair[1]] == [
        ("message 1", "From 07:40 it runs."),
        ("message 1", "From the pier."),
        ("message 2", "Thanks."),
    ]
    assert parsed.fields["from"] == ["a@example.com", "b@example.com"]
