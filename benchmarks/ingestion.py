"""Ingestion under strain: large files, and jobs that are killed."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import QUOTH, arguments, print_header, print_row, read_rows
from benchmarks.memory import measure
from benchmarks.snapshot import snapshot
from core.settings import Settings
from quoth import Quoth

# A job that ends when its file can be searched by keyword and one batch has been embedded.
_UNTIL_EMBEDDING = """
import sys, quoth
def progress(stage, done, total):
    if stage == "Embedding" and done:
        print(total)
        sys.exit()
with quoth.Quoth() as opened:
    opened.ingest(sys.argv[1], progress=progress)
"""
_KILLS = 100


def write_pdf(path: Path, pages: int, words: list[str]) -> None:
    from reportlab.pdfgen.canvas import Canvas

    canvas, rng = Canvas(str(path)), random.Random(0)
    for _ in range(pages):
        text = canvas.beginText(60, 780)
        text.setFont("Helvetica", 10)
        for line in range(30):
            at = rng.randrange(len(words) - 12)
            text.textLine(" ".join(words[at : at + 12]) + "." * (line % 6 == 5))
            text.moveCursor(0, 12 * (line % 6 == 5))
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()


def write_sheet(path: Path, rows: int, words: list[str]) -> None:
    from xlsxwriter import Workbook

    rng = random.Random(0)
    with Workbook(path, {"constant_memory": True, "strings_to_formulas": False}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["Order", "Item", "Note", "Quantity", "Price"])
        for row in range(1, rows + 1):
            note = " ".join(rng.choices(words, k=4))
            sheet.write_row(row, 0, [f"A-{row}", rng.choice(words), note, rng.randrange(99), rng.randrange(9999) / 4])


def large_files(data: Path, scratch: Path) -> None:
    words = [word for row in read_rows(data / "cranfield" / "corpus.jsonl.gz") for word in row["text"].split()]
    print_header("Until searchable by keyword", "chunks", "seconds", "peak MB")
    for write, name, sizes in ((write_pdf, "pages.pdf", (1000, 10_000)), (write_sheet, "rows.xlsx", (10_000, 100_000))):
        for size in sizes:
            path = scratch / f"{size}-{name}"
            write(path, size, words)
            usage = measure([sys.executable, "-P", "-c", _UNTIL_EMBEDDING, str(path)], QUOTH_HOME=f"{path}-home")
            print_row([path.name, usage.output.strip(), f"{usage.seconds:.1f}", usage.megabytes])


def kills(_: Path, scratch: Path) -> None:
    """Between kills, files are added, edited and deleted. After each, a search must find only whole versions."""
    rng, folder, killed = random.Random(0), scratch / "notes", 0
    folder.mkdir()
    written = set()

    def change(count: int) -> None:
        for number in rng.sample(range(200), count):
            text = f"Note {number} is about pump {rng.randrange(10**6)}."
            (folder / f"{number}.txt").write_text(text)
            written.add(text)
        rng.choice(sorted(folder.iterdir())).unlink()

    def job() -> subprocess.Popen[bytes]:
        variables = os.environ | {"QUOTH_HOME": str(scratch / "home")}
        return subprocess.Popen([QUOTH, "ingest", folder], env=variables, stdout=subprocess.DEVNULL)

    change(60)
    began = time.perf_counter()
    job().wait()
    duration = time.perf_counter() - began
    while killed < _KILLS:
        change(40)
        running = job()
        time.sleep(rng.uniform(0.2, 1) * duration)  # before that, Python is still starting
        running.kill()
        killed += running.wait() == -signal.SIGKILL
        with Quoth(Settings(home=scratch / "home")) as quoth:
            texts = {hit.passage.text for hit in quoth.search("pump", mode="keyword", k=300).hits}
        if not texts or not texts <= written:
            sys.exit(f"After kill {killed}, a search found {texts - written or 'nothing'}.")
    with Quoth(Settings(home=scratch / "home")) as mended, Quoth(Settings(home=scratch / "clean")) as clean:
        mended.ingest(folder)
        clean.ingest(folder)
        if snapshot(mended) != snapshot(clean):
            sys.exit(f"After {killed} kills the index differs from a clean build.")
        print(f"\nAfter {killed} kills the index equals a clean build: {len(snapshot(clean))} points.")


PARTS: dict[str, Callable[[Path, Path], None]] = {"large-files": large_files, "kills": kills}

if __name__ == "__main__":
    public, wanted = arguments(__doc__, PARTS)
    for part in wanted:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[part](public, Path(temporary))
