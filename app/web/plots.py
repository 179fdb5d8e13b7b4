"""The plots of the Quality page and of computed answers. Vega draws labels as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from eval.statistics import Estimate


def bars(estimates: Mapping[str, Estimate], metric: str) -> None:
    """Means, each with its 95% interval."""
    rows = [{"name": name, "mean": each.mean, "low": each.low, "high": each.high} for name, each in estimates.items()]
    scale = {"type": "quantitative", "title": metric, "scale": {"domain": [0, 1]}, "axis": {"tickCount": 5}}
    mean = {"field": "mean", **scale}
    layers = [
        {"mark": {"type": "bar", "size": 20, "opacity": 0.85}, "encoding": {"x": mean}},
        {
            "mark": {"type": "rule", "color": "#d9913b", "size": 2},
            "encoding": {"x": {"field": "low", **scale}, "x2": {"field": "high"}},
        },
        {
            "mark": {"type": "text", "align": "left", "dx": 6, "color": "#8a8f98", "fontWeight": "bold"},
            "encoding": {"x": {"field": "high", **scale}, "text": {"field": "mean", "format": ".2f"}},
        },
    ]
    names = {"field": "name", "type": "nominal", "title": None, "sort": None, "axis": {"labelLimit": 220}}
    _draw(rows, {"encoding": {"y": names}, "layer": layers}, 34 * len(rows) + 70)


def curves(by_name: Mapping[str, list[tuple[float, float]]], metric: str) -> None:
    rows = [{"name": name, "alpha": x, "score": y} for name, points in by_name.items() for x, y in points]
    legend = {"orient": "bottom", "title": None, "columns": 3}
    encoding = {
        "x": {
            "field": "alpha",
            "type": "quantitative",
            "title": "Alpha: 0 is keyword, 1 is meaning",
            "axis": {"tickCount": 5},
        },
        "y": {"field": "score", "type": "quantitative", "title": metric, "scale": {"zero": False}},
        "color": {"field": "name", "type": "nominal", "legend": legend},
    }
    _draw(rows, {"mark": {"type": "line", "point": True}, "encoding": encoding}, 420)


def ranking(points: Sequence[tuple[str, object]], title: str) -> None:
    names = {"field": "label", "type": "nominal", "title": None, "sort": None, "axis": {"labelLimit": 160}}
    encoding = {"y": names, "x": {"field": "value", "type": "quantitative", "title": title, "axis": {"tickCount": 5}}}
    _draw(_labelled(points), {"mark": {"type": "bar", "tooltip": True}, "encoding": encoding}, 28 * len(points) + 70)


def series(points: Sequence[tuple[str, object]], along: str, title: str) -> None:
    is_daily, years = any("-" in label for label, _ in points), {"labelAngle": 0, "labelOverlap": True}
    time = {"type": "temporal", "scale": {"type": "utc"}} if is_daily else {"type": "ordinal", "axis": years}
    # A browser takes a day to be in UTC, and a time of day only with a Z.
    points = [(f"{label.replace(' ', 'T')}Z" if " " in label else label, value) for label, value in points]
    encoding = {
        "x": {"field": "label", "title": along, **time},
        "y": {"field": "value", "type": "quantitative", "title": title},
    }
    mark = {"type": "line", "point": len(points) < 60, "tooltip": True}
    _draw(_labelled(points), {"mark": mark, "encoding": encoding}, 260)


def _labelled(points: Sequence[tuple[str, object]]) -> list[dict[str, object]]:
    return [{"label": label, "value": value} for label, value in points]


def _draw(rows: list[Any], spec: dict[str, Any], height: int) -> None:
    st.vega_lite_chart(rows, spec | {"padding": {"right": 36, "bottom": 4}}, width="stretch", height=height)
