import json
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from subprocess import check_output

import numpy as np
import pytest

from core import default_models
from core.errors import ModelError
from core.models import hub
from core.models.network import Task
from core.models.onnx_network import OnnxNetwork
from core.models.store import ModelStore
from quoth import QuothError
from tests.support.commands import run
from tests.support.files import found, write
from tests.support.tiny_model import save_encoder

PAIRS = [
    ("How tall is the mast?", "The mast is 24 metres tall and made of carbon."),
    ("How tall is the mast?", "Lunch is served at noon in the lower hall."),
]


@pytest.mark.parametrize(
    ("task", "name"),
    [(Task.ENCODE, default_models.ENCODER), (Task.CLASSIFY, default_models.RERANKER)],
)
def test_default_models_are_exported_and_agree_with_torch(models, task, name):
    from core.models.export import agreement
    from core.models.torch_network import TorchNetwork

    exported = models.load(task, name).network
    inputs = [text for _, text in PAIRS] if task is Task.ENCODE else PAIRS
    expected = TorchNetwork(task, hub.locate(name)[0]).run(inputs)
    assert isinstance(exported, OnnxNetwork)
    assert agreement(task, expected, exported.run(inputs)) > 0.99


def test_a_model_that_is_loading_holds_up_no_other(tmp_path, monkeypatch):
    store, begun, ended = ModelStore(tmp_path, "onnx"), threading.Event(), threading.Event()
    monkeypatch.setattr(store, "_revision", lambda *_: "1")
    monkeypatch.setattr(store, "_network", lambda _, name, __: name == "slow" and (begun.set(), ended.wait(20)))
    with ThreadPoolExecutor() as pool:
        slow = [pool.submit(store.load, Task.CLASSIFY, "slow") for _ in range(2)]
        begun.wait()
        assert (store.load(Task.CLASSIFY, "quick").name, slow[0].done()) == ("quick", False)
        ended.set()
    assert slow[0].result() is slow[1].result()


def test_a_vector_does_not_depend_on_its_batch(models):
    network = models.load(Task.ENCODE, default_models.ENCODER).network
    assert np.array_equal(network.run(["one text"])[0], network.run(["one text", "another, longer text"])[0])


def test_a_model_whose_export_disagrees_runs_on_torch(tmp_path):
    from core.models.torch_network import TorchNetwork

    # Leaving the prompt out of the pooling is something that the exported graph cannot do.
    name = save_encoder(tmp_path / "model", seed=1, pool_prompt=False)
    assert isinstance(ModelStore(tmp_path / "cache", "onnx").load(Task.ENCODE, name).network, TorchNetwork)
    [outcome] = (tmp_path / "cache").rglob("outcome.json")
    assert "agrees only to" in json.loads(outcome.read_text())["refused"]


def test_old_vectors_are_never_mixed_with_another_encoder_of_the_same_width(open_quoth, docs, tmp_path, caplog):
    def open_with(name):
        return open_quoth(cache=tmp_path / "cache", models={"encoder": name, "runtime": "torch"})

    def dense_score(quoth):
        return quoth.search("valve", mode="dense").hits[0].score

    first, second = save_encoder(tmp_path / "first", seed=1), save_encoder(tmp_path / "second", seed=2)
    open_with(first).ingest(write(docs, {"a.txt": "Close the valve."}))
    before = dense_score(open_with(first))

    other = open_with(second)
    other.ingest(docs)
    assert "quoth reindex" in caplog.text
    assert dense_score(other) == before

    shutil.copytree(second, first, dirs_exist_ok=True)
    swapped = open_with(first)
    with pytest.raises(QuothError, match="has changed since the collection was built"):
        swapped.search("valve")
    assert found(swapped, "valve") == ["docs/a.txt"]
    assert swapped.reindex() == 1
    assert dense_score(swapped) != before


def test_a_model_that_cannot_be_downloaded_gets_one_line(docs, monkeypatch, llm):
    monkeypatch.setenv("HF_ENDPOINT", llm.url)  # a server that has no models
    monkeypatch.setenv("QUOTH_MODELS__ENCODER", "nobody/nothing")
    [line] = run("ingest", write(docs, {"a.txt": "Text."}), status=1).stderr.splitlines()
    assert line.startswith("Cannot download the model nobody/nothing")


def test_a_damaged_export_is_made_again(tmp_path, caplog):
    def vector():
        return ModelStore(tmp_path / "cache", "onnx").load(Task.ENCODE, name).network.run(["pump"])[0]

    name = str(save_encoder(tmp_path / "model", seed=1))
    before = vector()
    [tokenizer] = (tmp_path / "cache").rglob("tokenizer.json")
    tokenizer.write_bytes(tokenizer.read_bytes()[:50])
    assert np.allclose(vector(), before)
    assert "damaged" in caplog.text


def test_a_long_question_is_cut_before_it_is_embedded(quoth):
    encoder = quoth.home.models.encoder(default_models.ENCODER)
    assert np.array_equal(encoder.embed_query("1-" * 4990), encoder.embed_query("1-" * 600))


def test_a_partial_download_is_completed(tmp_path):
    script = """
from pathlib import Path
from huggingface_hub import hf_hub_download
from core import default_models as names
from core.models import hub
name, revision = names.RERANKER, names.REVISIONS[names.RERANKER]
for file in ("config.json", "model.safetensors"):
    folder = Path(hf_hub_download(name, file, revision=revision)).parent
print(hub.mend(name, revision), (folder / "tokenizer.json").exists())
print(hub.mend(name, revision))
"""
    printed = check_output([sys.executable, "-c", script], env=os.environ | {"HF_HUB_CACHE": str(tmp_path)}, text=True)
    assert printed.split() == ["True", "True", "False"]


def test_a_german_file_does_not_stop_english_ingestion_without_a_network(quoth, docs, models, monkeypatch, caplog):
    def offline(task, name, revision=None):
        if name in (default_models.MULTILINGUAL_ENCODER, default_models.MULTILINGUAL_RERANKER):
            raise ModelError(f"Cannot download the model {name}.")
        return load(task, name, revision)

    load = models.load
    monkeypatch.setattr(models, "load", offline)
    german = "Die Pumpe wird jeden Monat gereinigt, und der Filter wird dabei immer gewechselt."
    assert quoth.ingest(write(docs, {"a.txt": "The valve is red.", "b.txt": german})).embedded == 2
    assert quoth.search("Wann wird die Pumpe gereinigt?").hits[0].passage.source == "docs/b.txt"
    assert "the English encoder is used" in caplog.text
