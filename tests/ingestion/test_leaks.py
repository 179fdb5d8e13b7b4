"""What must stay out of a collection."""

import base64
import json
import random
import textwrap

import pytest

from tests.support.files import found, write, zipped

BODY = textwrap.fill(base64.b64encode(random.Random(1).randbytes(600)).decode(), 64)
KEY = f"-----BEGIN PRIVATE KEY-----\n{BODY}\n-----END PRIVATE KEY-----\n"


def sources(quoth):
    return [document.source for document, _ in quoth.documents()]


@pytest.mark.parametrize(
    "rules",
    [
        "pay*.txt\nold/",
        "pay*.txt\r\nold/\r\n".encode("utf-16"),
        "[z-a]\n!\nsub\\pay*.txt\nold\\\n",
        "sub/*\n!sub/a.txt",
    ],
)
def test_a_quothignore_counts_in_every_folder_below_it(quoth, docs, rules):
    write(docs, {".quothignore": rules, "sub/a.txt": "A.", "sub/payroll.txt": "P.", "sub/old/b.txt": "B."})
    quoth.ingest(docs / "sub")
    assert sources(quoth) == ["sub/a.txt"]


def test_an_ignore_file_that_cannot_be_read_lets_nothing_through(quoth, docs):
    report = quoth.ingest(write(docs, {".quothignore": bytes(range(32)) * 9, "a.txt": "A."}))
    assert (report.added, "ignore file" in report.failed[0].reason) == (0, True)


def test_keys_and_credentials_are_left_out_unless_they_are_named(quoth, docs):
    secret = {
        "credentials.json": '{"user": "me"}',
        "id_rsa.txt": "Anything.",
        "secrets.prod.yaml": "db: hush",
        "backup.txt": KEY.encode("utf-16"),
        "project-1234.json": json.dumps({"type": "service_account", "private_key": KEY}),
        "aws.ini": "[default]\naws_access_key_id = A\naws_secret_access_key = B",
    }
    harmless = {"password-policy.txt": "Twelve letters.", "secrets.md": "Use the vault.", "app.yaml": "a: 1\nb: 2"}
    report = quoth.ingest(write(docs, secret | harmless))
    assert {note.source for note in report.skipped} == {f"docs/{name}" for name in secret}
    quoth.ingest(docs / "backup.txt")
    quoth.ingest(docs)
    assert sources(quoth) == [f"docs/{name}" for name in sorted([*harmless, "backup.txt"])]


def test_a_key_inside_a_document_or_an_archive_is_left_out(quoth, docs):
    notes = "The server is in the cellar. " * 50 + f"\n\n```\n{KEY}```\n\nIt hums."
    report = quoth.ingest(write(docs, {"notes.md": notes, "all.zip": zipped({"a.txt": "Fine.", "key.txt": KEY})}))
    assert sorted(note.source for note in report.warnings) == ["docs/all.zip", "docs/notes.md"]
    texts = "".join(hit.passage.text for hit in quoth.search("key", mode="dense").hits)
    assert not [line for line in BODY.split() if line in texts]
    assert found(quoth, "hums") == ["docs/notes.md"]
