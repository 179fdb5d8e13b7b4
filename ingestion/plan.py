"""Compares what is on disk with what is stored: which files to look at, and which documents to forget."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from core.catalog.documents import Document
from core.settings import Settings
from ingestion.discover import File, discover
from ingestion.fetch import is_address, public_form
from ingestion.report import Note


@dataclass(frozen=True)
class Candidate:
    document: Document  # as it would be stored, without what parsing tells
    stored: Document | None
    origin: File | str  # or an address


@dataclass
class Plan:
    candidates: dict[str, Candidate] = field(default_factory=dict)
    gone: dict[str, Document] = field(default_factory=dict)
    failed: list[Note] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)


def location_of(path: str | Path) -> Path:
    """One spelling for each place. A link to a file keeps its own name."""
    path = Path(path).expanduser().absolute()
    return path.parent.resolve() / path.name if os.path.isfile(path) else Path(os.path.realpath(path))  # noqa: PTH113


def as_text(path: PurePath) -> str:
    """File names need not be valid UTF-8, but whatever is stored or shown must be."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def file_type(name: str) -> str:
    return PurePath(name).suffix.lower().removeprefix(".")


def is_within(location: str, folder: str) -> bool:
    return location == folder or location.startswith(folder.rstrip("/") + "/")


def make_plan(targets: Sequence[str | Path], stored: list[Document], settings: Settings) -> Plan:
    plan = Plan()
    by_location = {document.location: document for document in stored}
    for address in map(str, filter(is_address, targets)):
        location = public_form(address)
        document = Document(location, location, location, modified=time.time())
        plan.candidates[location] = Candidate(document, by_location.get(location), address)
    for root in sorted({location_of(target) for target in targets if not is_address(target)}):
        _plan_root(plan, root, by_location, settings)
    for location in plan.candidates:
        plan.gone.pop(location, None)
    return plan


def _plan_root(plan: Plan, root: Path, stored: dict[str, Document], settings: Settings) -> None:
    root_text = as_text(root)
    inside = [document for document in stored.values() if is_within(document.location, root_text)]
    label = _label(root, [*stored.values(), *(candidate.document for candidate in plan.candidates.values())])

    def source(path: Path) -> str:
        return as_text(label / path.relative_to(root))

    listing = discover(root, settings.ingest, settings.home)
    plan.failed += [Note(source(path), reason) for path, reason in listing.unreachable]
    plan.skipped += [Note(source(path), reason) for path, reason in listing.skipped]
    for file in listing.files:
        location, name, found_by = as_text(file.path), source(file.path), root_text
        old = stored.get(location)
        if old and is_within(root_text, old.root):  # the outermost folder that was ingested names a file
            name, found_by = old.source, old.root
        document = Document(location, found_by, name, file_type(file.path.name), file.modified, file.stamp)
        plan.candidates.setdefault(location, Candidate(document, old, file))

    if listing.looks_unmounted and not listing.files and not listing.unreachable and root.is_dir():
        if inside:
            reason = "The folder has become empty, so nothing was removed. If that is meant, use `quoth remove`."
            plan.failed.append(Note(source(root), reason))
        else:
            plan.skipped.append(Note(source(root), "an empty folder"))
        return
    unreachable = [as_text(path) for path, _ in listing.unreachable]
    skipped = [as_text(path) for path, _ in listing.skipped]
    for document in inside:
        if document.location in plan.candidates or any(is_within(document.location, at) for at in unreachable):
            continue
        # What this walk leaves out stays if it was asked for by a path of its own.
        asked_for = document.root != root_text and any(is_within(document.root, at) for at in skipped)
        if not asked_for:
            plan.gone[document.location] = document


def _label(root: Path, others: list[Document]) -> PurePath:
    """The root's own name, with as many parents as it takes to tell it from other roots."""
    root_text = as_text(root)
    # A folder that was ingested before, this one or one around it, has already settled the name.
    if own := next((document for document in others if is_within(root_text, document.root)), None):
        return PurePath(*root.parts[len(PurePath(own.location).parts) - len(PurePath(own.source).parts) :])
    foreign = [document.source for document in others if not is_within(document.location, root_text)]
    for depth in range(1, len(root.parts)):
        label = as_text(PurePath(*root.parts[-depth:]))
        if not any(is_within(source, label) for source in foreign):
            return PurePath(label)
    return root
