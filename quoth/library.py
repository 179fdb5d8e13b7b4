"""The verbs that the command line, the chat and other programs share."""

import copy
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from answering.answer import Answer
from answering.ask import answers
from answering.plan import Turn
from answering.scope import SearchScope
from core.catalog import chunks, collections, documents
from core.catalog.documents import Document
from core.config import SectionT, load_settings, override
from core.errors import QuothError
from core.progress import Progress, silent
from core.settings import AnswerSettings, CatalogSettings, QdrantSettings, SearchSettings, Settings
from core.stopping import until
from core.text.language import ENGLISH
from core.workspace import Workspace
from ingestion.recipes import wanted_recipe
from ingestion.reindex import reindex
from ingestion.remove import remove_collection, remove_documents
from ingestion.report import Report
from ingestion.sync import Job
from ingestion.texts import Text, ingest_texts
from ingestion.watch import follow
from quoth.status import CollectionStatus, collection_status
from retrieval.filters import Filters
from retrieval.results import Results
from retrieval.search import search

_EVERYTHING = Filters()

Fields = Mapping[str, str | Sequence[str]]


class Quoth:
    """One collection in one home. Threads may share it, and other processes may use the same home."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.name = self.settings.collection
        self.workspace = Workspace(self.settings)
        self._scratch: list[Quoth] = []
        self._job: Callable[..., Job] = Job

    def collection(self, name: str) -> Self:
        """Another collection of this home, which shares the loaded models."""
        other = copy.copy(self)
        other.name = override(self.settings, {"collection": name}).collection
        return other

    def scratch(self) -> "Quoth":
        """A home inside this one for data sets, which no list, chat or backup shows."""
        if not self._scratch:
            apart = {"home": self.settings.home / "scratch", "catalog": CatalogSettings(), "qdrant": QdrantSettings()}
            self._scratch.append(Quoth(self.settings.model_copy(update=apart)))
            self._scratch[0].workspace.models = self.workspace.models
        return self._scratch[0]

    @contextmanager
    def on_ray(self, address: str) -> Iterator["Quoth"]:
        """This collection, with the parsing and embedding of its ingestion done by a Ray cluster."""
        from ingestion.cluster import ClusterModels, ClusterParsers, connected

        with connected(address), Quoth(self.settings).collection(self.name) as spread:
            spread.workspace.models = ClusterModels(self.settings)
            spread._job = partial(Job, parsers=ClusterParsers)
            yield spread

    def ingest(self, *targets: str | Path, meta: Fields | None = None, progress: Progress = silent) -> Report:
        """Makes the collection match these files, folders and addresses."""
        return self._job(self.workspace, self.name, _listed(meta), progress).run(targets)

    def watch(
        self,
        *targets: str | Path,
        meta: Fields | None = None,
        progress: Progress = silent,
        stop: threading.Event | None = None,
    ) -> Iterator[Report]:
        """Ingests, then follows changes until `stop` is set. Yields each report that has news."""
        return follow(self._job(self.workspace, self.name, _listed(meta), progress, stop or threading.Event()), targets)

    def ingest_texts(self, texts: Sequence[Text], progress: Progress = silent) -> Report:
        """Adds texts that are not files, or replaces those with the same source."""
        return ingest_texts(self.workspace, self.name, texts, progress)

    def search(self, query: str, filters: Filters = _EVERYTHING, **options: Any) -> Results:
        """`options` are those of the `search` settings, such as `k=3` or `mode="keyword"`."""
        return search(self.workspace, self.name, query, self.search_settings(**options), filters)

    def ask(
        self, question: str, filters: Filters = _EVERYTHING, history: Sequence[Turn] = (), **options: Any
    ) -> Answer:
        """`history` holds the earlier turns of a conversation, oldest first."""
        return deque(answers(self.scope(filters, **options), self.answer_settings(), question, history), maxlen=1)[0]

    def stream(
        self,
        question: str,
        filters: Filters = _EVERYTHING,
        history: Sequence[Turn] = (),
        *,
        stop: threading.Event | None = None,
        **options: Any,
    ) -> Iterator[Answer]:
        """The answer so far, again and again. The last one is final, unless `stop` is set before."""
        growing = answers(self.scope(filters, **options), self.answer_settings(), question, history)
        return until(stop or threading.Event(), growing)  # so that a slow reader keeps nobody from the model

    def scope(self, filters: Filters = _EVERYTHING, **options: Any) -> SearchScope:
        return SearchScope(self.workspace, self.name, self.search_settings(**options), filters)

    def search_settings(self, **options: Any) -> SearchSettings:
        """The options, then what the user has set, then what was tuned for the collection, then defaults."""
        return override(self._tuned("search", self.settings.search), options)

    def answer_settings(self) -> AnswerSettings:
        return self._tuned("answer", self.settings.answer)

    def save_tuned(self, section: str, values: Mapping[str, Any]) -> None:
        """Replaces this collection's defaults for one section of the settings."""
        collection = self.workspace.collection(self.name)
        with self.workspace.catalog.write() as connection:
            collections.amend(connection, collection.id, tuned=collection.tuned | {section: dict(values)})

    def reset_tuned(self) -> None:
        collection = self.workspace.collection(self.name)
        with self.workspace.catalog.write() as connection:
            collections.amend(connection, collection.id, tuned={})

    def _tuned(self, name: str, section: SectionT) -> SectionT:
        with self.workspace.catalog.read() as connection:
            found = collections.find(connection, self.name)
        tuned = found.tuned.get(name, {}) if found else {}
        return override(section, {key: tuned[key] for key in tuned.keys() - section.model_fields_set})

    def documents(self) -> list[tuple[Document, int]]:
        """Each document with its number of chunks."""
        collection = self.workspace.collection(self.name)
        with self.workspace.catalog.read() as connection:
            counts = chunks.count_by_document(connection, collection.generation.id)
            return [(found, counts.get(found.id, 0)) for found in documents.every(connection, collection.id)]

    def status(self) -> list[CollectionStatus]:
        """Of every collection in the home."""
        with self.workspace.catalog.read() as connection:
            return [collection_status(connection, found) for found in collections.every(connection)]

    def remove(self, *targets: str | Path) -> list[str]:
        """Forgets documents, named by path, source or pattern, and returns their sources."""
        return remove_documents(self.workspace, self.name, [str(target) for target in targets])

    def remove_collection(self) -> list[str]:
        return remove_collection(self.workspace, self.name)

    def reindex(self, progress: Progress = silent) -> int:
        """Rebuilds the collection with the present settings, and returns how many texts were embedded."""
        recipe = wanted_recipe(self.workspace, self.workspace.collection(self.name))
        return reindex(self.workspace, self.name, recipe, progress)

    def prepare(self) -> None:
        """Fetches, exports and loads the small models now, so that the first question does not wait."""
        with self.workspace.catalog.read() as connection:
            found = collections.find(connection, self.name)
        recipe = found.generation.recipe if found else wanted_recipe(self.workspace, None)
        self.workspace.encoder(recipe).embed_query("")
        for language in {ENGLISH, *(found.languages if found else ())}:
            self.workspace.reranker(language).score("", [""])
        if not self.settings.llm.model or self.settings.answer.writer == "quote":
            self.workspace.selector(ENGLISH).score("", [""])
        if self.settings.answer.writer == "auto":
            threading.Thread(target=self._prepare_checker, daemon=True).start()  # quoting does not wait for it

    def _prepare_checker(self) -> None:
        with suppress(QuothError):  # the first sentence to be checked will tell
            self.workspace.entailment().infer([("", "")])

    def prepare_writer(self, progress: Progress = silent, *, wait: bool = True) -> None:
        """Fetches the built-in model, if it writes or checks. Without `wait`, questions do without it meanwhile."""
        if self.settings.writes_built_in or self.settings.checks_built_in:
            built_in = self.workspace.built_in()
            (built_in.fetch if wait else built_in.prepare_in_background)(progress)

    def close(self) -> None:
        for quoth in (*self._scratch, self):
            quoth.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _listed(meta: Fields | None) -> dict[str, list[str]]:
    return {key: [values] if isinstance(values, str) else list(values) for key, values in (meta or {}).items()}
