"""The child process that parses files. Requests arrive on standard input and replies leave on its output."""

import os
import pickle
import queue
from typing import Any

from core.background import in_background
from core.documents import Parsed
from core.errors import UnreadableError
from ingestion.readers.context import Context
from ingestion.readers.formats import read


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    incoming = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a DLL hangs in loading while a thread reads the input
    os.dup2(2, 1)  # what a parser prints must not land among the replies

    def reply(message: Parsed | UnreadableError | None) -> None:
        pickle.dump(message, replies)
        replies.flush()

    requests: queue.Queue[tuple[str, bytes, dict[str, Any]]] = queue.Queue()
    in_background(lambda: _receive(incoming, requests))
    while True:
        name, data, options = requests.get()
        try:
            reply(read(name, data, Context(**options, keep_alive=lambda: reply(None))))
        except UnreadableError as error:
            reply(error)


def _receive(descriptor: int, requests: queue.Queue[Any]) -> None:
    try:
        with os.fdopen(descriptor, "rb") as incoming:
            while True:
                requests.put(pickle.load(incoming))
    finally:
        os._exit(0)  # the parent is gone, and a parser that hangs would otherwise run on


if __name__ == "__main__":
    serve()
