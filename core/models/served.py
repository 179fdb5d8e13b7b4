"""An encoder behind an OpenAI-compatible embeddings endpoint."""

import json
import logging
import re
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from core import default_models
from core.endpoints import client_options, host, lack, refusal, without_key
from core.errors import ModelError, first_line
from core.models import hub
from core.models.network import Floats, Input, Model, Traits
from core.proxies import direct_mounts
from core.settings import EmbeddingSettings
from core.system import batches

PREFIX = "served:"  # of such an encoder's name in a recipe

_TEXTS_A_REQUEST = 32
_TIMEOUT_SECONDS = 180
_LONGEST = 8192
_PROBE = "The quick brown fox weighs 4.5 kg."
_MARKS, _SAME = 32, 0.97  # how many numbers of the probe's vector are kept, and the cosine of one model with itself
_MAY_MEAN_TOO_LONG = (400, 413, 422, 500)  # llama.cpp's is 500
_NEVER_TOO_LONG = 200  # characters
# What each family was trained to find before a query and before a document, from its model card.
_PREFIXES = {
    "nomic-embed-text": ("search_query: ", "search_document: "),
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    r"\be5-(?:small|base|large)(?!.*instruct)": ("query: ", "passage: "),
    r"arctic-embed.*2(?!\dm)": ("query: ", ""),
    r"mxbai-embed-large|arctic-embed|bge-(?:small|base|large)(?!-zh)": (
        "Represent this sentence for searching relevant passages: ",
        "",
    ),
}

log = logging.getLogger("quoth")


def served_model(settings: EmbeddingSettings, name: str, revision: str | None) -> Model:
    """A server tells no revision, and some ignore the model's name, so its vector of one text stands for it."""
    if name != f"{PREFIX}{settings.model}":
        raise ModelError(
            f"This collection's vectors come from a server's model, {name.removeprefix(PREFIX)}. "
            "Set embeddings.model to that, or run `quoth reindex`."
        )
    if missing := lack(settings, "embeddings"):
        raise ModelError(missing)
    # A collection keeps the prefixes that it was built with.
    recorded = json.loads(revision) if revision else _prefixes(settings)
    prefixes = [each for each in recorded if isinstance(each, str)]
    network = _ServedNetwork(settings, *prefixes)
    marks = network.probe[:_MARKS] / np.linalg.norm(network.probe[:_MARKS])
    if revision and (recorded[0] != len(network.probe) or marks @ recorded[1 : 1 + len(marks)] < _SAME):
        raise ModelError(
            f"{settings.model} at {host(settings)} is not the model that built this collection. "
            "Bring that one back, or run `quoth reindex`."
        )
    new = [len(network.probe), *(round(float(mark), 3) for mark in marks), *(prefixes if any(prefixes) else ())]
    return Model(name, revision or json.dumps(new), network)


def _prefixes(settings: EmbeddingSettings) -> list[str]:
    usual = next((pair for family, pair in _PREFIXES.items() if re.search(family, str(settings.model), re.I)), ("", ""))
    given = (settings.query_prefix, settings.document_prefix)
    return [default if own is None else own for own, default in zip(given, usual, strict=True)]


class _ServedNetwork:
    def __init__(self, settings: EmbeddingSettings, query_prefix: str = "", document_prefix: str = "") -> None:
        import openai

        self._settings, self._who = settings, f"The embeddings server at {host(settings)}"
        try:
            options = client_options(settings)
            http = openai.DefaultHttpxClient(mounts=direct_mounts(options["base_url"]))
            self._client = openai.OpenAI(**options, timeout=_TIMEOUT_SECONDS, http_client=http)
        except Exception as error:  # a bad address or proxy, for which the client has no one type
            raise ModelError(f"{self._who} cannot be used: {first_line(error)}. Check embeddings.base_url.") from None
        self.probe = self.run([_PROBE])[0]
        self.traits = Traits(_LONGEST, [], len(self.probe), query_prefix, document_prefix)
        # The server's own is unknown, so chunks are sized with the default encoder's.
        self.tokenizer = Tokenizer.from_file(str(hub.locate(default_models.ENCODER)[0] / "tokenizer.json"))
        self.tokenizer.no_padding()

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]:
        texts = [f"{prompt}{text}" or " " for text in inputs]  # OpenAI refuses an empty one
        return [vector for batch in batches(texts, _TEXTS_A_REQUEST) for vector in self._request(list(batch))]

    def _request(self, texts: list[str]) -> list[Floats]:
        import openai

        key = self._client.api_key
        try:
            reply = self._client.embeddings.create(model=str(self._settings.model), input=texts)
            by_index = {at if item.index is None else item.index: item.embedding for at, item in enumerate(reply.data)}
            return [np.array(by_index[index], np.float32) for index in range(len(texts))]
        except openai.APIStatusError as error:
            if error.status_code not in _MAY_MEAN_TOO_LONG or max(map(len, texts)) <= _NEVER_TOO_LONG:
                raise ModelError(f"{self._who} {refusal(error, key, 'embeddings')}") from None
            return self._in_halves(texts)
        except openai.APIError as error:
            cause = without_key(error, key)
        except (AttributeError, KeyError, TypeError, ValueError):
            cause = "its reply does not hold a vector for each text"
        raise ModelError(f"{self._who} failed: {cause}. Check it and the `embeddings` settings, then run this again.")

    def _in_halves(self, texts: list[str]) -> list[Floats]:
        """One text that is too long must not keep the others from their vectors."""
        if len(texts) > 1:
            return [*self._request(texts[: len(texts) // 2]), *self._request(texts[len(texts) // 2 :])]
        vectors = self._request([texts[0][: len(texts[0]) // 2]])
        log.warning("%s took only the start of a long text. Lower ingest.chunk_tokens, and reindex.", self._who)
        return vectors
