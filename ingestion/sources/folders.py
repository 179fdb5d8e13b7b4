"""Compares what is on disk with what is stored: which files to look at, and which documents to forget."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from core.errors import LeftOutError
from core.settings import Settings
from core.storage.documents import Document
from core.storage.sources import Folder
from ingestion.digests import is_current
from ingestion.readers.credentials import LEFT_OUT, is_credential_file
from ingestion.report import Note
from ingestion.sources import moves
from ingestion.sources.discover import LEADS_OUT, File, Listing, discover
from ingestion.sources.locations import (
    ancestors,
    as_named,
    as_text,
    file_type,
    is_absent,
    is_within,
    lies_in,
    location_of,
    root_label,
)
from ingestion.sources.mounts import unproven_folders, was_deleted
from ingestion.sources.proof import Standing, digest_of, standing
from ingestion.sources.source import Candidate, Content, Meta, Plan, Stored, read_file


@dataclass(frozen=True)
class Folders:
    """Files and folders on this machine. They are one source, since a file may move from one to another."""

    paths: Sequence[str | Path]
    meta: Meta

    def plan(self, stored: Stored, settings: Settings) -> Plan:
        targets = {as_named(path): location_of(path) for path in self.paths}
        plan = _Planner(stored.documents, stored.folders, settings).plan(targets, stored.targets, self.meta)
        for root, errors in plan.errors.items():
            if root in plan.folders or root in stored.folders or root in stored.syncs:
                plan.syncs[root] = stored.sync(root, {}, errors)
        return plan


@dataclass
class _FolderPlan(Plan):
    errors: dict[str, list[Note]] = field(default_factory=dict)  # by root
    standings: dict[int, Standing] = field(default_factory=dict)  # by id, of the documents that a walk did not list


@dataclass(frozen=True)
class _Planner:
    stored: dict[str, Document]
    folders: dict[str, Folder]
    settings: Settings
    moved: Sequence[Document] = ()  # each with the location and the root that its folder has taken it to

    def plan(self, targets: dict[str, Path], earlier: dict[str, str], meta: Meta) -> _FolderPlan:
        """`targets` has the root that each path leads to now, and `earlier` those that paths led to before."""
        roots, led_to = sorted(set(targets.values())), {name: as_text(root) for name, root in targets.items()}
        plan, named = self._compare(roots), set((earlier | led_to).values())
        repointed = {earlier[name]: root for name, root in led_to.items() if earlier.get(name, root) not in named}
        renamed = moves.renamed_folders(self.folders, plan.folders)
        away = {
            root
            for root in {document.root for document in self.stored.values()}
            if is_absent(root) or (root not in named and moves.moved_to(root, repointed))
        }
        unseen = ((at, each) for at, each in self.stored.items() if at not in plan.gone and at not in plan.candidates)
        elsewhere = {at: each for at, each in unseen if each.root in away or moves.moved_to(at, renamed)}
        proven = renamed | repointed
        folder_moves, file_moves = self._moves(plan, [*plan.gone.values(), *elsewhere.values()], proven)
        found = {old.location for old in file_moves.values()}
        if left := {at: old for at, old in elsewhere.items() if at in found or moves.moved_to(at, folder_moves)}:
            # A copy says nothing of the files that it lacks, if the original may only be unplugged.
            unplugged = {at for at in folder_moves.keys() - proven.keys() if not was_deleted(self.folders[at])}
            plan = self._compare_moved(roots, left, found, folder_moves, unplugged)
        if not self.settings.catalog.url:  # or they may be on the disk of another host
            plan.missing |= elsewhere
        plan.missing = {location: kept for location, kept in plan.missing.items() if location not in plan.gone}
        waiting = {old.root for at, old in left.items() if at not in plan.gone}
        plan.targets = {name: root for name, root in led_to.items() if earlier.get(name) not in waiting}
        former = {new: at for at in self.folders if (new := moves.moved_to(at, folder_moves))}
        plan.gone_folders |= {at for at in former.values() if at not in plan.folders and not lies_in(at, waiting)}
        self._give_fields(plan, meta, former, file_moves)
        return plan

    def _compare_moved(
        self,
        roots: list[Path],
        left: dict[str, Document],
        found: set[str],
        folder_moves: dict[str, str],
        unplugged: set[str],
    ) -> _FolderPlan:
        """Once more, with those that have left at their new places, which can then have the names of the old ones."""
        staying = {at: each for at, each in self.stored.items() if at not in left}
        moved = {at: _taken_along(old, folder_moves) for at, old in left.items() if at not in found}
        plan = replace(self, stored=staying, moved=list(moved.values()))._compare(roots)
        for at, old in left.items():
            is_replaced, verdict = at in found or moved[at].location in plan.candidates, plan.standings.get(old.id)
            is_gone = verdict is Standing.LEFT_OUT or (verdict is Standing.ABSENT and not lies_in(at, unplugged))
            (plan.gone if is_replaced or is_gone else plan.missing)[at] = old
        return plan

    def _compare(self, roots: list[Path]) -> _FolderPlan:
        plan = _FolderPlan()
        for root in roots:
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
        listed = {each.document.location: each for each in self._candidates(listing, root, source)}
        skipped = {as_text(path) for path, _ in listing.skipped if path != root or root_text in self.stored}
        inside = [each for each in (*self.stored.values(), *self.moved) if is_within(each.location, root_text)]
        held = [each for each in inside if not lies_in(each.location, skipped)]
        listing.unreachable += unproven_folders(listing, self.folders, held, listed)
        if root.is_dir() and not (listed or inside or listing.unreachable or listing.skipped):
            listing.skipped.append((root, "an empty folder"))
        plan.failed += [Note(source(path), reason) for path, reason in listing.unreachable]
        plan.errors[root_text] = [Note(as_text(path), reason) for path, reason in listing.unreachable]
        plan.skipped += [Note(source(path), reason) for path, reason in listing.skipped]
        unreachable = {as_text(path) for path, _ in listing.unreachable}
        for at in (at for at in listed if not lies_in(at, unreachable)):
            plan.candidates.setdefault(at, listed[at])
        for document in (each for each in inside if each.location not in plan.candidates):
            plan.standings[document.id] = found = standing(document, root_text, skipped, unreachable)
            if found is not Standing.APART and self.stored.get(document.location) is document:
                (plan.missing if found is Standing.OUT_OF_REACH else plan.gone)[document.location] = document
        plan.folders |= {at: folder for at, folder in listing.folders.items() if not lies_in(at, unreachable)}
        unseen = (at for at in self.folders.keys() - listing.folders.keys() if is_within(at, root_text))
        plan.gone_folders |= {at for at in unseen if not lies_in(at, unreachable | skipped)}

    def _candidates(self, listing: Listing, root: Path, source: Callable[[Path], str]) -> Iterator[Candidate]:
        for file in listing.files:
            location, name, found_by = as_text(file.path), source(file.path), listing.root
            old = self.stored.get(location)
            if file.path != root and self._holds_credentials(file, old):
                listing.skipped.append((file.path, LEFT_OUT))
                continue
            # The outermost folder that was ingested names a file, unless it would leave the file out.
            if old and is_within(listing.root, old.root) and not (file.path == root and is_credential_file(root)):
                name, found_by = old.source, old.root
            document = Document(location, found_by, name, file_type(file.path.name), file.modified, file.stamp)
            yield Candidate(document, old, partial(self._read, file, is_named=file.path == root), origin=listing.root)

    def _read(self, file: File, *, is_named: bool) -> Content:
        """Hours may have passed since the walk."""
        content = read_file(file.path.name, file.path, self.settings.ingest)
        if not (is_named or self.settings.ingest.outside_links) and Path(os.path.realpath(file.path)) != file.path:
            raise LeftOutError(LEADS_OUT)
        return content if file.is_as_listed() else replace(content, learnt={"stamp": ""})

    def _holds_credentials(self, file: File, old: Document | None) -> bool:
        was_checked = old and old.root != old.location and is_current(old, self.settings.ingest)
        return not (was_checked and old and file.stamp and file.stamp == old.stamp) and is_credential_file(file.path)

    def _moves(
        self, plan: Plan, absent: list[Document], proven: dict[str, str]
    ) -> tuple[dict[str, str], dict[str, Document]]:
        new = [at for at, each in plan.candidates.items() if not each.stored]
        if not (new and absent):
            return proven, {}
        digest, held = cache(lambda at: digest_of(plan.candidates[at])), moves.by_folder(absent)
        vanished = [at for at in held.keys() & self.folders.keys() if is_absent(at) and not moves.moved_to(at, proven)]
        folder_moves = moves.copied_folders(vanished, held, new, digest) | proven
        return folder_moves, moves.moved_files(absent, new, folder_moves, digest)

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


def _taken_along(document: Document, folder_moves: dict[str, str]) -> Document:
    location, root = (moves.moved_to(each, folder_moves) or each for each in (document.location, document.root))
    return replace(document, location=location, root=root)
