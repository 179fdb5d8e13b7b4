import pytest

from core.settings import SearchSettings
from core.storage.generations import Position
from retrieval import fusion
from retrieval.ranking import Candidates, blend, fuse


def ranking(*chunks):
    return {chunk: 1 / rank for rank, chunk in enumerate(chunks, 1)}


def test_rrf_on_the_worked_case():
    keyword, dense = ranking(1, 3, 11, 12, 13, 14, 15, 2), ranking(2, 21, 22, 23, 1)
    fused = fusion.reciprocal_rank(keyword, dense)
    assert [round(fused[chunk], 4) for chunk in (1, 2, 3)] == [0.0318, 0.0311, 0.0161]


def test_relative_fusion_scales_each_leg():
    fused = fusion.relative({1: 12.0, 2: 7.0, 3: 2.0}, {2: 0.9, 4: 0.8, 1: 0.5}, alpha=0.6)
    assert fused == pytest.approx({1: 0.4, 2: 0.8, 3: 0.0, 4: 0.45})


def candidates(keyword, dense, **sources):
    return Candidates(keyword, dense, {key: Position(sources.get(f"c{key}", ""), key, b"") for key in keyword | dense})


@pytest.mark.parametrize("method", ["rrf", "relative"])
@pytest.mark.parametrize(("alpha", "order"), [(0, [1, 2, 3]), (1, [4, 3, 2])])
def test_the_ends_of_alpha_are_the_legs(method, alpha, order):
    found = candidates(ranking(1, 2, 3), ranking(4, 3, 2))
    assert list(fuse(found, SearchSettings(fusion=method, alpha=alpha))) == order


def test_ties_go_by_source():
    assert list(fuse(candidates(ranking(1), ranking(2), c1="z.md", c2="a.md"), SearchSettings())) == [2, 1]


def test_the_cross_encoder_settles_a_close_call_but_not_a_clear_one():
    found = candidates({1: 10, 2: 9.9, 3: 1}, {1: 0.9, 2: 0.89, 3: 0.1})
    settings = SearchSettings()
    assert list(blend(found, fuse(found, settings), settings, lambda _: {1: -5, 2: 3, 3: 4})) == [2, 1, 3]


def test_scores_fall_all_the_way_down_a_blended_list():
    found = candidates(ranking(*range(60)), ranking(*range(90, 20, -1)))
    settings = SearchSettings()
    scores = list(blend(found, fuse(found, settings), settings, lambda ids: {key: key for key in ids}).values())
    assert len(scores) == 91
    assert scores == sorted(scores, reverse=True)
