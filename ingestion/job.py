"""The ingestion job: makes a collection match its sources, one after another, and then embeds what is new."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from core.background import Progress, Stopped, silent, stopped_by
from core.home import Home
from core.settings import IngestSettings
from core.storage.collections import Collection
from ingestion.embed import embed_collection
from ingestion.parsers import Parsers
from ingestion.reading import MISSING, Reading
from ingestion.recipes import wanted_recipe
from ingestion.report import Report
from ingestion.sources.locations import is_absent, is_path
from ingestion.sources.outdated import outdated
from ingestion.sources.proof import Evidence
from ingestion.sources.source import Plan, Source, Stored


class StoppedError(Exception):
    """The job was told to stop. The next one goes on from there."""


@dataclass
class Job:
    home: Home
    name: str  # of the collection
    progress: Progress = silent
    stop: threading.Event = field(default_factory=threading.Event)
    retry_failed: bool = True
    parsers: Callable[[IngestSettings], Parsers] = Parsers
    mends: bool = True  # whether it also reads again what older readers read

    def run(self, sources: Sequence[Source], *, embed: bool = True) -> Report:
        """Without `embed`, it ends when the documents can be found by keyword."""
        began, report = time.monotonic(), Report()
        try:
            with stopped_by(self.stop), self.parsers(self.home.settings.ingest) as parsers:
                reading = partial(Reading, self.home, self.collection, parsers, report, self._advance)
                dealt_with = {at for source in sources for at in self._sync(source, reading, report)}
                if self.mends and (collection := self.home.collections.find(self.name)):
                    others = (each for each in collection.documents.every() if each.location not in dealt_with)
                    if found := list(outdated(self.home, others)):
                        (mending := reading(Evidence())).read(found)
                        self._forget(collection, Plan(gone=mending.gone), report)
        except Stopped:
            raise StoppedError from None
        if embed and self.home.collections.find(self.name):
            report.embedded = embed_collection(self.home, self.name, self._advance)
        report.failed.sort(key=lambda note: note.source)
        report.seconds = round(time.monotonic() - began, 3)
        return report

    def collection(self) -> Collection:
        """The collection, which is made if there is none."""
        return self.home.collections.find_or_create(self.name, partial(wanted_recipe, self.home, None))

    def _sync(self, source: Source, new_reading: Callable[[Evidence], Reading], report: Report) -> set[str]:
        """Returns the locations that it has dealt with."""
        stored, evidence = Stored({}, {}, {}, {}), Evidence()
        if existing := self.home.collections.find(self.name):
            documents, known = {each.location: each for each in existing.documents.every()}, existing.sources
            stored = Stored(documents, known.folders(), known.syncs(), known.targets())
        plan, reading, latest = Plan(), new_reading(evidence), source.plan(stored, self.home.settings)
        seen = [folder for at, folder in latest.folders.items() if folder != stored.folders.get(at)]
        if seen and (existing or latest.candidates):
            self.collection().sources.save_folders(seen)
        while True:
            new = [each for at, each in latest.candidates.items() if at not in plan.candidates]
            plan.include(latest)
            reading.read(reading.unsettled(new, retry_failed=self.retry_failed))
            if not (sequels := latest.sequels):
                break
            latest = Plan()
            for sequel in sequels:
                latest.include(sequel())
        reading.read([each for at, each in plan.unlisted.items() if at not in plan.candidates])
        # Another source may have what one has no more.
        plan.gone = {at: each for at, each in plan.gone.items() if at not in plan.candidates} | reading.gone
        plan.missing = {at: each for at, each in plan.missing.items() if at not in plan.candidates}
        evidence.conclude(plan)
        report.failed += plan.failed
        report.skipped += plan.skipped
        if collection := self.home.collections.find(self.name):
            self._forget(collection, plan, report)  # after the additions, so that a renamed file finds its vectors
            self._remember(collection, plan, stored)
        return {*plan.candidates, *plan.unlisted}

    def _forget(self, collection: Collection, plan: Plan, report: Report) -> None:
        collection.documents.remove([document.id for document in plan.gone.values()])
        report.removed += sum(bool(document.characters) for document in plan.gone.values())
        if plan.gone or report.updated or report.failed:
            self.home.erase_deleted()
        Reading.apply(collection)

    def _remember(self, collection: Collection, plan: Plan, stored: Stored) -> None:
        """Records what is out of reach or back, and how each source was found."""
        sources = collection.sources
        collection.documents.amend([each.id for each in plan.missing.values() if not each.error], error=MISSING)
        marked = (each for at, each in stored.documents.items() if each.error == MISSING and at not in plan.missing)
        back = (each for each in marked if each.location not in plan.candidates and is_path(each.location))
        collection.documents.amend([each.id for each in back if not is_absent(each.location)], error=None)
        sources.forget_folders(plan.gone_folders)
        for moved in plan.gone_folders & stored.syncs.keys():
            sources.forget_sync(moved)
        if changed := {name: root for name, root in plan.targets.items() if stored.targets.get(name) != root}:
            sources.save_targets(changed)
        sources.save_syncs(plan.syncs.values())

    def _advance(self, stage: str, done: int, total: int | None) -> None:
        # What has been read to its end is tidied up after, even if a stop has come meanwhile.
        if self.stop.is_set() and not (stage == "Reading" and done == total):
            raise StoppedError
        self.progress(stage, done, total)
