"""An encoder behind an OpenAI-compatible embeddings endpoint."""

import json
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from core.catalog.database import batches
from core.endpoints import endpoint, host, refusal, without_key
from core.errors import ModelError
from core.models import defaults, hub
from core.models.network import Floats, Input, Model, Traits
from core.settings import EmbeddingSettings

PREFIX = "served:"  # of such an encoder's name in a recipe

_TEXTS_A_REQUEST = 32
_TIMEOUT_SECONDS = 180
_LONGEST = 8192
_PROBE = "The quick brown fox weighs 4.5 kg."
_MARKS, _SAME = 32, 0.97  # how many numbers of the probe's vector are kept, and the cosine of one model with itself


def served_model(settings: EmbeddingSettings, name: str, revision: str | None) -> Model:
    """A server tells no revision, and some ignore the model's name, so its vector of one text stands for it."""
    if name != f"{PREFIX}{settings.model}":
        raise ModelError(
            f"This collection's vectors come from a server's model, {name.removeprefix(PREFIX)}. "
            "Set embeddings.model to that, or run `quoth reindex`."
        )
    network = _ServedNetwork(settings)
    marks = network.probe[:_MARKS] / np.linalg.norm(network.probe[:_MARKS])
    if revision:
        dimension, *recorded = json.loads(revision)
        if dimension != len(network.probe) or marks @ recorded < _SAME:
            raise ModelError(
                f"{settings.model} at {host(settings)} is not the model that built this collection. "
                "Bring that one back, or run `quoth reindex`."
            )
    return Model(name, revision or json.dumps([len(network.probe), *(round(float(x), 3) for x in marks)]), network)


class _ServedNetwork:
    def __init__(self, settings: EmbeddingSettings) -> None:
        import openai

        self._settings = settings
        address, key = endpoint(settings)
        self._client = openai.OpenAI(base_url=address, api_key=key, timeout=_TIMEOUT_SECONDS)
        self.probe = self.run([_PROBE])[0]
        self.traits = Traits(_LONGEST, [], len(self.probe))
        # The server's own is unknown, so chunks are sized with the default encoder's.
        self.tokenizer = Tokenizer.from_file(str(hub.locate(defaults.ENCODER)[0] / "tokenizer.json"))
        self.tokenizer.no_padding()

    def run(self, inputs: Sequence[Input], prompt: str = "") -> list[Floats]:
        texts = [f"{prompt}{text}" or " " for text in inputs]  # OpenAI refuses an empty one
        return [vector for batch in batches(texts, _TEXTS_A_REQUEST) for vector in self._request(list(batch))]

    def _request(self, texts: list[str]) -> list[Floats]:
        import openai

        who, key = f"The embeddings server at {host(self._settings)}", self._client.api_key
        try:
            reply = self._client.embeddings.create(model=str(self._settings.model), input=texts)
            by_index = {item.index: np.array(item.embedding, np.float32) for item in reply.data}
            return [by_index[index] for index in range(len(texts))]
        except openai.APIStatusError as error:
            raise ModelError(f"{who} {refusal(error, key, 'embeddings')}") from None
        except openai.APIError as error:
            cause = without_key(error, key)
        except (AttributeError, KeyError, TypeError, ValueError):
            cause = "its reply does not hold a vector for each text"
        raise ModelError(f"{who} failed: {cause}. Check it and the `embeddings` settings, then run this again.")
