import io
import zipfile
from pathlib import Path

import pytest

from core.chunks import document_text

PROJECT = Path(__file__).parents[2]
EXAMPLES = PROJECT / "examples"
PUBLIC_DATA = PROJECT.parent / "shared" / "data"

needs_public_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the public data sets are absent")


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def write_pdf(path, *pages):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    for page in pages:
        for number, line in enumerate(page.split("\n")):
            canvas.drawString(72, 720 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return path


def found(quoth, query, *filters, **options):
    """The sources that a keyword search finds, best first."""
    return [hit.passage.source for hit in quoth.search(query, *filters, **{"mode": "keyword"} | options).hits]


def counts(report):
    return report.added, report.updated, report.unchanged, report.removed


def texts(quoth):
    """What each document that can answer says, by its source."""
    stored = quoth.resolve().documents
    return {each.source: document_text(stored.blocks(each.id)) for each in stored.every() if each.characters}


def stale(quoth):
    return [document.source for document, _ in quoth.documents() if document.state == "stale"]


def sync_errors(quoth):
    return [sync.error for sync in quoth.resolve().sources.syncs().values() if sync.error]
