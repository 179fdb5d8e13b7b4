"""Work in threads of its own. Streamlit ends a page's run at any click or reload, and this must go on."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from core.background import in_background
from core.errors import QuothError, first_line

log = logging.getLogger("quoth")


class Task:
    def __init__(self, work: Callable[["Task"], None], value: Any) -> None:
        self.value = value  # the latest that the work has to show
        self.progress: tuple[str, int, int | None] = ("Starting", 0, None)
        self.problem, self.began = "", time.monotonic()
        self.stop, self.done = threading.Event(), threading.Event()
        in_background(lambda: self._run(work))

    @property
    def running(self) -> bool:
        return not self.done.is_set()

    def advance(self, stage: str, done: int, total: int | None) -> None:
        if self.stop.is_set():
            raise QuothError("Stopped. Nothing was saved.")
        self.progress = stage, done, total

    def _run(self, work: Callable[["Task"], None]) -> None:
        try:
            work(self)
        except QuothError as error:
            self.problem = str(error)
        except Exception as error:
            self.problem = f"Something went wrong ({first_line(error)}). The terminal that runs Quoth tells more."
            log.exception("A task failed.")
        finally:
            self.done.set()


class Tasks:
    """Keeps at most one running task for each key."""

    def __init__(self) -> None:
        self._tasks: dict[str, Task] = {}
        self._starting = threading.Lock()

    def get(self, key: str) -> Task | None:
        return self._tasks.get(key)

    def start(self, key: str, work: Callable[[Task], None], value: Any = None) -> bool:
        with self._starting:
            if (earlier := self.get(key)) and earlier.running:
                return False
            self._tasks[key] = Task(work, value)
            return True

    def forget(self, key: str) -> None:
        with self._starting:
            if task := self._tasks.pop(key, None):
                task.stop.set()
