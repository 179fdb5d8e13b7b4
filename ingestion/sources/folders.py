"""Compares what is on disk with what is stored: which files to look at, and which documents to forget."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from core.errors import UnreadableError
from core.settings import Settings
from core.storage.documents import Document
from core.storage.sources import Folder
from ingestion.digests import is_current
from ingestion.readers.credentials import LEFT_OUT, is_credential_file
from ingestion.report import Note
from ingestion.sources import moves
from ingestion.sources.discover import File, Listing, discover
from ingestion.sources.locations import (
    ancestors,
    as_text,
    file_type,
    is_absent,
    is_within,
    lies_in,
    location_of,
    root_label,
)
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored

_EMPTY = "The folder has become empty, so nothing was removed. If that is meant, use `quoth remove`."
_UNMOUNTED = "Its drive seems to be unmounted, so nothing was removed. Mount it, or use `quoth remove`."


@dataclass(frozen=True)
class Folders:
    """Files and folders on this machine. They are one source, since a file may move from one to another."""

    paths: Sequence[str | Path]
    meta: Meta

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        plan = _Planner(stored.documents, stored.folders, settings).plan(self.paths, self.meta)
        for root, errors in plan.errors.items():
            if root in plan.folders or root in stored.folders:
                plan.syncs[root] = stored.sync(root, {}, errors)
        return plan


@dataclass
class _FolderPlan(Plan):
    errors: dict[str, list[Note]] = field(default_factory=dict)  # by root


@dataclass(frozen=True)
class _Planner:
    stored: dict[str, Document]
    folders: dict[str, Folder]
    settings: Settings

    def plan(self, targets: Sequence[str | Path], meta: Meta) -> _FolderPlan:
        plan = self._compare(targets)
        roots = {root: is_absent(root) for root in {document.root for document in self.stored.values()}}
        elsewhere = {
            location: document
            for location, document in self.stored.items()
            if roots[document.root] and location not in plan.gone
        }
        folder_moves, file_moves = self._moves(plan, [*plan.gone.values(), *elsewhere.values()])
        if left := {old.location: old for old in file_moves.values() if old.location in elsewhere}:
            # Once more without them, so that the new place can have the name of the old one.
            plan = replace(self, stored={at: self.stored[at] for at in self.stored.keys() - left})._compare(targets)
            plan.gone |= left
        if not self.settings.catalog.url:  # or they may be on the disk of another host
            plan.missing |= elsewhere
        plan.missing = {location: kept for location, kept in plan.missing.items() if location not in plan.gone}
        plan.gone_folders |= folder_moves.keys()
        self._give_fields(plan, meta, {new: old for old, new in folder_moves.items()}, file_moves)
        return plan

    def _compare(self, targets: Sequence[str | Path]) -> _FolderPlan:
        plan = _FolderPlan()
        for root in sorted(set(map(location_of, targets))):
            self._compare_root(plan, root)
        for location in plan.candidates:
            plan.gone.pop(location, None)
        return plan

    def _compare_root(self, plan: _FolderPlan, root: Path) -> None:
        root_text = as_text(root)
        label = root_label(root, [*self.stored.values(), *(each.document for each in plan.candidates.values())])

        def source(path: Path) -> str:
            return as_text(label / path.relative_to(root))

        listing = discover(root, self.settings.ingest, self.settings.home)
        for file in listing.files:
            location, name, found_by = as_text(file.path), source(file.path), root_text
            old = self.stored.get(location)
            if file.path != root and self._holds_credentials(file, old):
                listing.skipped.append((file.path, LEFT_OUT))
                continue
            # The outermost folder that was ingested names a file, unless it would leave the file out.
            if old and is_within(root_text, old.root) and not (file.path == root and is_credential_file(root)):
                name, found_by = old.source, old.root
            document = Document(location, found_by, name, file_type(file.path.name), file.modified, file.stamp)
            plan.candidates.setdefault(location, Candidate(document, old, partial(Content, file.path.name, file.path)))

        inside = [document for document in self.stored.values() if is_within(document.location, root_text)]
        if listing.looks_unmounted and not listing.files and not listing.unreachable and root.is_dir():
            (listing.unreachable if inside else listing.skipped).append((root, _EMPTY if inside else "an empty folder"))
        listing.unreachable += [(folder, _UNMOUNTED) for folder in self._unmounted(listing, inside, plan)]
        plan.failed += [Note(source(path), reason) for path, reason in listing.unreachable]
        plan.errors[root_text] = [Note(as_text(path), reason) for path, reason in listing.unreachable]
        plan.skipped += [Note(source(path), reason) for path, reason in listing.skipped]
        unreachable = {as_text(path) for path, _ in listing.unreachable}
        skipped = {as_text(path) for path, _ in listing.skipped}
        for document in inside:
            if document.location in plan.candidates:
                continue
            if lies_in(document.location, unreachable):
                plan.missing[document.location] = document
            # What this walk leaves out stays if it was asked for by a path of its own.
            elif document.root == root_text or not lies_in(document.root, skipped):
                plan.gone[document.location] = document
        plan.folders |= {at: folder for at, folder in listing.folders.items() if not lies_in(at, unreachable)}
        unseen = (at for at in self.folders.keys() - listing.folders.keys() if is_within(at, root_text))
        plan.gone_folders |= {at for at in unseen if not lies_in(at, unreachable | skipped)}

    def _holds_credentials(self, file: File, old: Document | None) -> bool:
        was_checked = old and old.root != old.location and is_current(old, self.settings.ingest)
        return not (was_checked and old and file.stamp and file.stamp == old.stamp) and is_credential_file(file.path)

    def _unmounted(self, listing: Listing, inside: list[Document], plan: Plan) -> list[Path]:
        """Deleting files leaves their folder. Unmounting takes it away, or leaves another, empty one in its place."""
        found = {as_text(path) for path, _ in (*listing.unreachable, *listing.skipped)}
        unmounted = []
        for location, held in sorted(moves.by_folder(inside).items()):
            before, now = self.folders.get(location), listing.folders.get(location)
            if not before or not is_within(location, listing.root) or lies_in(location, found):
                continue
            is_swapped = now and before.inode not in ("", now.inode) and location in listing.empty
            has_lost_mount = before.is_mount and not (now and now.is_mount)
            if (is_swapped or has_lost_mount) and not any(document.location in plan.candidates for document in held):
                found.add(location)
                unmounted.append(Path(location))
        return unmounted

    def _moves(self, plan: Plan, absent: list[Document]) -> tuple[dict[str, str], dict[str, Document]]:
        new = {at: each.fetch for at, each in plan.candidates.items() if not each.stored}
        if not (new and absent):
            return {}, {}

        @cache
        def digest(location: str) -> str:
            with suppress(UnreadableError):
                return content.digest(self.settings.ingest) if (content := new[location]()) else ""
            return ""

        held = moves.by_folder(absent)
        vanished = [self.folders[at] for at in held.keys() & self.folders.keys() if is_absent(at)]
        folder_moves = moves.moved_folders(vanished, held, list(new), plan.folders, digest)
        return folder_moves, moves.moved_files(absent, list(new), folder_moves, digest)

    def _give_fields(self, plan: Plan, meta: Meta, former: dict[str, str], file_moves: dict[str, Document]) -> None:
        """What is new gets the fields of the folder that it is in, and brings along those that were its own."""

        def inherited(location: str, *known: dict[str, Folder]) -> Meta:
            return next((each[at].meta for at in ancestors(location) for each in known if at in each), {})

        def arriving(location: str, old: Document | Folder | None) -> Meta:
            given = inherited(old.location, self.folders) if old else {}
            own = {key: values for key, values in old.meta.items() if given.get(key) != values} if old else {}
            return {**inherited(location, plan.folders, self.folders), **own}

        for at in sorted(plan.folders):  # each after those around it
            earlier = (
                self.folders[at].meta if at in self.folders else arriving(at, self.folders.get(former.get(at, "")))
            )
            plan.folders[at] = replace(plan.folders[at], meta={**earlier, **meta})
        for at, candidate in plan.candidates.items():
            earlier = candidate.stored.meta if candidate.stored else arriving(at, file_moves.get(at))
            plan.candidates[at] = replace(candidate, document=replace(candidate.document, meta={**earlier, **meta}))
