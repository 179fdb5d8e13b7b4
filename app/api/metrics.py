"""Prometheus metrics. No label holds anything that a caller has typed."""

import time
from collections import Counter as Tally
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.server import paths
from ingestion.sources import uploads
from quoth import Quoth

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)
_SIZES = {
    "documents": "Documents that can answer.",
    "failed": "Documents that could not be read.",
    "chunks": "Chunks in the catalog.",
    "dense_pending": "Chunks that are not embedded yet.",
}


class Sizes(Collector):
    def __init__(self, quoth: Quoth) -> None:
        self._quoth = quoth

    def collect(self) -> Iterator[GaugeMetricFamily]:
        statuses = self._quoth.status()
        for name, meaning in _SIZES.items():
            yield _by_collection(name, meaning, {status.name: getattr(status, name) for status in statuses})
        waiting = Tally(upload.collection for upload in uploads.waiting(self._quoth.home))
        yield _by_collection("uploads_waiting", "Uploads that have not been read yet.", waiting)


def new_registry(quoth: Quoth) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(Sizes(quoth))
    return registry


class Metered:
    """Stands outside the gate, so that refusals count too. They have reached no route, and are named `none`."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._requests = Counter("quoth_requests", "API requests.", ["route", "status"], registry=registry)
        self._seconds = Histogram(
            "quoth_request_seconds", "Time to a reply's last byte.", ["route"], registry=registry, buckets=_SECONDS
        )
        self._running = Gauge("quoth_requests_in_progress", "API requests in progress.", registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not paths.is_api(scope["path"]):
            await self._app(scope, receive, send)
            return
        status, began = 500, time.perf_counter()

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self._running.track_inprogress():
                await self._app(scope, receive, send_noted)
        finally:
            route = getattr(scope.get("route"), "name", "none")
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(time.perf_counter() - began)


def _by_collection(name: str, meaning: str, values: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"quoth_{name}", meaning, labels=["collection"])
    for collection, value in values.items():
        family.add_metric([collection], value)
    return family
