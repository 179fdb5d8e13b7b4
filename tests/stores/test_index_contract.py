"""What every index must do."""

import math

import numpy as np
import pytest

from core.storage.backup import back_up, restore
from core.storage.generations import RetiredError
from core.storage.index.shard import Point
from quoth import Filters
from tests.support.files import found
from tests.support.stores import add, hits, index_of, points

BIG = 2**53 + 1  # a float would round it
AXES = np.eye(384, dtype=np.float32)


@pytest.fixture
def quoth(on_any_index):
    return on_any_index


@pytest.fixture
def shard(quoth):
    quoth.ingest_texts([])
    with index_of(quoth).current() as empty:
        yield empty


def idf(holding, total):
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def test_idf_is_exact_after_overwrites_and_deletes(shard):
    shard.write([Point(n, n, {7: 0.5} if n < 5 else {8: 0.5}, None) for n in range(1, 11)], [])
    assert shard.keyword({7: 1.0}, 10, None) == pytest.approx(dict.fromkeys([1, 2, 3, 4], 0.5 * idf(4, 10)), rel=1e-5)
    shard.write([Point(1, 1, {7: 0.5}, AXES[0])], [3, 4, 10, 99])
    assert shard.count() == 7
    assert shard.keyword({7: 2.0}, 10, None) == pytest.approx(dict.fromkeys([1, 2], idf(2, 7)), rel=1e-5)
    assert shard.keyword({7: 2.0}, 10, [2, 9]) == pytest.approx({2: idf(2, 7)}, rel=1e-5)
    assert shard.keyword({9: 1.0}, 10, None) == shard.keyword({}, 10, None) == {}


@pytest.mark.parametrize("exact", [True, False])
def test_dense_search_ranks_limits_and_filters_by_ids_of_64_bits(shard, exact):
    near = 0.6 * AXES[0] + 0.8 * AXES[1]
    term = {2**32 - 1: 1.0}
    shard.write([Point(BIG, BIG, term, near), Point(1, BIG - 1, {}, AXES[0]), Point(2, 2, term, None)], [])
    assert shard.dense(AXES[0], 10, None, exact) == pytest.approx({1: 1.0, BIG: 0.6})
    assert list(shard.dense(AXES[1], 1, None, exact)) == [BIG]
    assert list(shard.dense(AXES[0], 10, [BIG], exact)) == list(shard.keyword(term, 10, [BIG])) == [BIG]
    assert shard.dense(AXES[0], 10, [], exact) == {}


def test_it_follows_ingestion_and_removal(quoth):
    add(quoth, a="The pump is blue.", b="The valve is red.")
    assert [hit["source"] for hit in hits(quoth, "pump")] == ["a", "b"]
    assert found(quoth, "pump", Filters(sources=["b"]), mode="dense") == ["b"]
    add(quoth, a="The fan is grey.")
    assert (found(quoth, "pump"), found(quoth, "fan"), points(quoth)) == ([], ["a"], 2)
    quoth.remove("b")
    assert (found(quoth, "valve", mode="dense"), points(quoth)) == (["a"], 1)


def test_a_reindex_or_a_removal_retires_it(quoth):
    add(quoth, a="The pump is blue.")
    for end in (quoth.reindex, quoth.remove_collection):
        assert found(quoth, "pump") == found(quoth, "pump", mode="dense") == ["a"]
        ended = index_of(quoth)
        end()
        with pytest.raises(RetiredError):
            ended.catch_up()


def test_it_is_built_again_after_a_restore(quoth, home, tmp_path):
    add(quoth, a="The pump is blue.")
    before = hits(quoth, "pump")
    back_up(home, tmp_path / "home.zip")
    add(quoth, a="The valve is red.", b="The pump is green.")
    restore(home, tmp_path / "home.zip", replace=True)
    assert (hits(quoth, "pump"), points(quoth)) == (before, 1)
