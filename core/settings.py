"""Every setting, its default and its limits. `docs/settings.md` is generated from the descriptions."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr
from pydantic_settings import NoDecode

from core import default_models

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Mode = Literal["hybrid", "keyword", "dense"]
Fusion = Literal["rrf", "relative"]
Runtime = Literal["auto", "onnx", "torch"]

ENCODINGS = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874", "cp850"),
    *("mac-roman", "iso8859-1", "iso8859-2", "iso8859-15", "koi8-r", "cp932", "euc_jis_2004", "iso2022_jp_2"),
    *("gb18030", "big5hkscs", "cp949"),
)


def _whole_address(address: str) -> str:
    try:
        parts = urlsplit(address)
        if parts.hostname and parts.port != 0 and parts.hostname.encode("idna"):
            return address
    except ValueError:
        pass
    raise ValueError("it needs a host, and a port must be a number")


Address = Annotated[str, Field(pattern=r"^https?://\S+$"), AfterValidator(_whole_address)]


def _known_encodings(names: tuple[str, ...]) -> tuple[str, ...]:
    from chardet.registry import lookup_encoding

    if unknown := [name for name in names if not lookup_encoding(name)]:
        raise ValueError(f"{unknown[0]} is no encoding that Quoth knows")
    return tuple(str(lookup_encoding(name)) for name in names)


Encodings = Annotated[
    tuple[str, ...],
    Field(min_length=1),
    NoDecode,
    BeforeValidator(lambda value: value.replace(" ", "").split(",") if isinstance(value, str) else value),
    AfterValidator(_known_encodings),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelSettings(Section):
    encoder: str | None = Field(
        None,
        description="Makes dense vectors: a Hugging Face name or a folder. With none, it is chosen by the "
        "collection's language. A change needs `quoth reindex`.",
    )
    reranker: str | None = Field(
        None, description="Scores a question against a passage. With none, it is chosen by language."
    )
    selector: str = Field(
        default_models.SELECTOR, description="Tells whether an English sentence answers, for quoted answers."
    )
    writer: str = Field(
        default_models.WRITER,
        description="The built-in language model: a Hugging Face name or a folder, with safetensors weights.",
    )
    checker: str = Field(default_models.CHECKER, description="Checks an LLM's sentences by entailment.")
    runtime: Runtime = Field(
        "auto", description="`onnx`, `torch`, or `auto`: torch where there is an NVIDIA GPU and onnx elsewhere."
    )


class EmbeddingSettings(Section):
    model: str | None = Field(
        None,
        description="An OpenAI-compatible server's model, which makes dense vectors in place of `models.encoder`. "
        "A change needs `quoth reindex`.",
    )
    base_url: Address | None = Field(None, description="That server. With none, OpenAI, if there is a key.")
    api_key: SecretStr | None = Field(None, description="The key for that server.")
    query_prefix: str | None = Field(
        None,
        description="Put before each question; by default what its family needs. A change needs `quoth reindex`.",
    )
    document_prefix: str | None = Field(None, description="The same for each chunk.")


class IngestSettings(Section):
    chunk_tokens: int = Field(
        384, ge=64, le=8192, description="Largest chunk, headings included. A change needs `quoth reindex`."
    )
    hidden: bool = Field(False, description="Read hidden files and folders too.")
    gitignore: bool = Field(True, description="Leave out what `.gitignore` files name.")
    outside_links: bool = Field(False, description="Follow links that lead out of the folder.")
    ocr_language: str = Field("eng", pattern=r"^\w+(\+\w+)*$", description="Tesseract's language codes, joined by `+`.")
    ocr_data: Folder | None = Field(None, description="A folder of Tesseract `.traineddata` files.")
    encodings: Encodings = Field(
        ENCODINGS,
        description="What text that is not Unicode may be written in. The first is taken where nothing speaks for "
        "another. In a variable, with commas between them.",
    )
    max_megabytes: int = Field(500, ge=1, description="Larger files are refused.")
    max_unpacked_megabytes: int = Field(2000, ge=1, description="Files that unpack to more are refused.")
    max_pages: int = Field(50_000, ge=1, description="Files with more pages are refused.")
    max_site_pages: int = Field(
        10_000, ge=1, description="A sitemap that lists more pages is refused; links are followed no further."
    )
    timeout: float = Field(300, gt=0, description="Seconds that a parser may go without progress.")
    poll_seconds: float = Field(600, ge=1, description="Time between two syncs of a store or a site that is watched.")


class SearchSettings(Section):
    k: int = Field(10, ge=1, le=1000, description="Hits to return.")
    mode: Mode = Field("hybrid", description="`hybrid`, or one leg alone: `keyword` or `dense`.")
    fusion: Fusion = Field("rrf", description="`rrf` adds reciprocal ranks; `relative` adds scaled scores.")
    alpha: float = Field(0.5, ge=0, le=1, description="Weight of the legs: 0 is keyword, 1 is dense.")
    rrf_k: int = Field(60, ge=0, description="RRF's constant. A smaller one favours each leg's first hits.")
    candidates: int = Field(100, ge=1, le=10_000, description="Chunks that each leg brings; at least `k`.")
    rerank: bool = Field(True, description="Order the top of a hybrid search by the blend.")
    rerank_weight: float = Field(0.25, ge=0, le=1, description="The cross-encoder's share of the blend.")
    exact: bool = Field(False, description="Compare with every dense vector instead of walking HNSW.")


class AnswerSettings(Section):
    writer: Literal["auto", "quote"] = Field(
        "auto",
        description="`auto`: the LLM that `llm.model` names, or else the built-in one. `quote`: no language model "
        "is fetched or run.",
    )
    check: Literal["full", "light"] = Field(
        "full",
        description="`full`: the built-in model also judges the sentences of the LLM that `llm.model` names. `light`: "
        "it is not fetched or run for that, and fewer sentences are confirmed.",
    )
    passages: int = Field(5, ge=1, le=50, description="The most passages that the writer reads at once.")
    decline_below: float = Field(
        0.6, ge=0, le=1, description="Decline when the estimated chance of a right answer is under this."
    )


class LLMSettings(Section):
    model: str | None = Field(None, description="The LLM that writes answers. With none, the built-in model does.")
    base_url: Address | None = Field(
        None, description="An OpenAI-compatible server. With none, OpenAI, if there is a key."
    )
    api_key: SecretStr | None = Field(None, description="The key for that server.")
    context_tokens: int = Field(
        4096, ge=512, description="The model's window. Passages that do not fit it are left out."
    )
    max_tokens: int = Field(
        1024, ge=16, description="Longest reply. Unless it is set, a model that is found to reason gets 16,384."
    )
    temperature: float = Field(0, ge=0, le=2, description="Left out for a model that refuses it.")
    reasoning_effort: str | None = Field(None, description="For a model that reasons, such as `low` or `none`.")
    timeout: float = Field(180, gt=0, description="Seconds to wait for the next part of an answer.")


class ServerSettings(Section):
    max_requests: int = Field(64, ge=1, description="API requests in progress at once. More get a 429.")
    max_questions: int = Field(
        4, ge=1, description="API questions that may hold or wait for the built-in model. More get a 429."
    )


class QdrantSettings(Section):
    url: Address | None = Field(None, description="A Qdrant server or cluster. With none, Qdrant runs in process.")
    api_key: SecretStr | None = Field(None, description="The key for that server.")
    shards: int = Field(1, ge=1, description="Shards of each new index on the server.")
    replicas: int = Field(1, ge=1, description="Copies of each shard.")
    timeout: int = Field(60, ge=1, description="Seconds to wait for the server's reply.")


class CatalogSettings(Section):
    url: SecretStr | None = Field(
        None, description="A PostgreSQL database, as `postgresql://user:password@host/name`. With none, SQLite."
    )
    uploads: SecretStr | None = Field(
        None, description="A shared folder or an fsspec address for uploaded files. With none, a folder in the home."
    )


class Settings(Section):
    home: Folder = Field(
        default_factory=lambda: platformdirs.user_data_path("quoth", appauthor=False),
        description="Where collections are kept. By default, the user's data folder.",
    )
    cache: Folder = Field(
        default_factory=lambda: platformdirs.user_cache_path("quoth", appauthor=False),
        description="Where exported models are kept. By default, the user's cache folder.",
    )
    collection: str = Field(
        "default", pattern=r"^\w[\w .-]{0,63}$", description="The collection to use when none is named."
    )
    models: ModelSettings = ModelSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    ingest: IngestSettings = IngestSettings()
    search: SearchSettings = SearchSettings()
    answer: AnswerSettings = AnswerSettings()
    llm: LLMSettings = LLMSettings()
    judge: LLMSettings = LLMSettings()
    server: ServerSettings = ServerSettings()
    qdrant: QdrantSettings = QdrantSettings()
    catalog: CatalogSettings = CatalogSettings()

    @property
    def writes_built_in(self) -> bool:
        return self.answer.writer == "auto" and not self.llm.model

    @property
    def checks_built_in(self) -> bool:
        return self.answer.writer == "auto" and self.answer.check == "full"
