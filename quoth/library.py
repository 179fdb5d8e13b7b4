"""The verbs that the command line, the chat and other programs share."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from answering.answer import Answer
from answering.ask import answers
from answering.plan import Turn
from answering.scope import SearchScope
from core.background import Progress, silent, until
from core.config import SectionT, collection_name, load_settings, override
from core.errors import ModelError
from core.home import Home
from core.settings import AnswerSettings, IngestSettings, SearchSettings, Settings
from core.storage.collections import Collection, CollectionStatus
from core.storage.documents import Document
from core.system import release_memory
from core.text.language import ENGLISH
from ingestion.embed import reindex
from ingestion.job import Job
from ingestion.parsers import Parsers
from ingestion.recipes import wanted_recipe
from ingestion.remove import remove_collection, remove_documents
from ingestion.report import Report
from ingestion.sources.targets import sources_for
from ingestion.sources.texts import Text, Texts
from ingestion.watch import follow
from retrieval.filters import Filters
from retrieval.results import Results
from retrieval.search import Search, clean_question

if TYPE_CHECKING:
    from answering.tables.directory import TableInfo
    from answering.tables.query import QueryResult

_EVERYTHING = Filters()

Fields = Mapping[str, str | Sequence[str]]


class Quoth:
    """One collection in one home. Threads may share it, and other processes may use the same home."""

    def __init__(
        self,
        settings: Settings | Home | None = None,
        name: str | None = None,
        parsers: Callable[[IngestSettings], Parsers] = Parsers,
    ) -> None:
        self.home = settings if isinstance(settings, Home) else Home(settings or load_settings())
        self.name = self.settings.collection if name is None else collection_name(name)
        self._job = partial(Job, self.home, self.name, parsers=parsers)

    @property
    def settings(self) -> Settings:
        return self.home.settings

    def collection(self, name: str) -> "Quoth":
        """Another collection of this home, which shares the loaded models."""
        return Quoth(self.home, name)

    def resolve(self) -> Collection:
        """The collection as the catalog has it now. It exists from its first document on."""
        return self.home.collections.get(self.name)

    @contextmanager
    def on_ray(self, address: str) -> Iterator["Quoth"]:
        """This collection, with the parsing and embedding of its ingestion done by a Ray cluster."""
        from ingestion.cluster import ClusterModels, ClusterParsers, connected

        with (
            connected(address),
            Quoth(Home(self.settings, ClusterModels(self.settings)), self.name, ClusterParsers) as spread,
        ):
            yield spread

    def ingest(
        self, *targets: str | Path, meta: Fields | None = None, progress: Progress = silent, follow_links: bool = False
    ) -> Report:
        """Makes the collection match these files, folders and addresses."""
        return self._job(progress).run(sources_for(targets, _listed(meta), follow_links))

    def watch(
        self,
        *targets: str | Path,
        meta: Fields | None = None,
        progress: Progress = silent,
        stop: threading.Event | None = None,
        follow_links: bool = False,
    ) -> Iterator[Report]:
        """Ingests, then follows changes until `stop` is set. Yields each report that has news."""
        return follow(self._job(progress, stop or threading.Event()), targets, _listed(meta), follow_links)

    def ingest_texts(self, texts: Sequence[Text], progress: Progress = silent) -> Report:
        """Adds texts that are not files, or replaces those with the same source."""
        (job := self._job(progress)).collection()
        return job.run([Texts(texts)])

    def search(self, query: str, filters: Filters = _EVERYTHING, **options: Any) -> Results:
        """`options` are those of the `search` settings, such as `k=3` or `mode="keyword"`."""
        query, scope = clean_question(query), self.scope(filters, **options)
        return Search(scope.collection, scope.models, query, filters).run(scope.settings)

    def ask(
        self, question: str, filters: Filters = _EVERYTHING, history: Sequence[Turn] = (), **options: Any
    ) -> Answer:
        """`history` holds the earlier turns of a conversation, oldest first."""
        return deque(self._answers(question, filters, history, options), maxlen=1)[0]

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
        # In a thread, so that a slow reader keeps nobody from the model.
        return until(stop or threading.Event(), self._answers(question, filters, history, options))

    def _answers(self, question: str, filters: Filters, history: Sequence[Turn], options: Any) -> Iterator[Answer]:
        question, scope = clean_question(question), self.scope(filters, **options)
        tuned = _tuned(scope.collection, "answer", self.settings.answer)
        with self.home.priority.question() if self.settings.writes_built_in else nullcontext():
            yield from answers(scope, self.settings.model_copy(update={"answer": tuned}), question, history)
        release_memory()

    def tables(self, filters: Filters = _EVERYTHING) -> "list[TableInfo]":
        """The tables that `sql` can name."""
        from answering.tables.directory import Tables

        return Tables(self.scope(filters)).listing()

    def sql(self, query: str, filters: Filters = _EVERYTHING, most_rows: int = 100_000) -> "QueryResult":
        """Runs one read-only query, in DuckDB's SQL, over the collection's tables."""
        from answering.tables.directory import Tables
        from answering.tables.query import run_query

        return run_query(Tables(self.scope(filters)), query, most_rows)

    def scope(self, filters: Filters = _EVERYTHING, **options: Any) -> SearchScope:
        given, collection = override(self.settings.search, options), self.resolve()
        return SearchScope(collection, self.home.models, _tuned(collection, "search", given), filters)

    def search_settings(self, **options: Any) -> SearchSettings:
        """The options, then what the user has set, then what was tuned for the collection, then defaults."""
        return self.scope(**options).settings

    def answer_settings(self) -> AnswerSettings:
        return _tuned(self.resolve(), "answer", self.settings.answer)

    def save_tuned(self, section: str, values: Mapping[str, Any]) -> None:
        """Replaces this collection's defaults for one section of the settings."""
        collection = self.resolve()
        collection.save_tuned(collection.tuned | {section: dict(values)})

    def reset_tuned(self) -> None:
        self.resolve().save_tuned({})

    def documents(self) -> list[tuple[Document, int]]:
        """Each document with its number of chunks."""
        return self.resolve().listing()

    def status(self) -> list[CollectionStatus]:
        """The status of every collection in the home."""
        return [each.status() for each in self.home.collections.every()]

    def remove(self, *targets: str | Path, exactly: bool = False) -> list[str]:
        """Forgets documents, named by path, source or pattern, or `exactly` by location, and returns their sources."""
        return remove_documents(self.home, self.resolve(), [str(target) for target in targets], exactly=exactly)

    def remove_collection(self) -> list[str]:
        return remove_collection(self.home, self.name)

    def reindex(self, progress: Progress = silent) -> int:
        """Rebuilds the collection with the present settings, and returns how many texts were embedded."""
        return reindex(self.home, self.resolve(), progress)

    def prepare(self) -> None:
        """Fetches and exports the small models now, so that no question waits for a download."""
        found, models = self.home.collections.find(self.name), self.home.models
        recipe = found.generation.recipe if found else wanted_recipe(self.home, None)
        models.encoder(*recipe.model).embed_query("")
        for language in {ENGLISH, *(found.languages if found else ())}:
            models.reranker(language).score("", [""])
        with suppress(ModelError):  # many questions do without these two, and one that needs them will tell
            models.selector(ENGLISH)
            if self.settings.answer.writer == "auto":
                models.entailment()

    def prepare_writer(self, progress: Progress = silent, *, wait: bool = True) -> None:
        """Fetches the built-in model, if it writes or checks. Without `wait`, questions do without it meanwhile."""
        if self.settings.writes_built_in or self.settings.checks_built_in:
            built_in = self.home.models.built_in()
            (built_in.fetch if wait else built_in.prepare_in_background)(progress)

    def close(self) -> None:
        self.home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _tuned(collection: Collection, name: str, section: SectionT) -> SectionT:
    tuned = collection.tuned.get(name, {})
    return override(section, {key: tuned[key] for key in tuned.keys() - section.model_fields_set})


def _listed(meta: Fields | None) -> dict[str, list[str]]:
    return {key: [values] if isinstance(values, str) else list(values) for key, values in (meta or {}).items()}
