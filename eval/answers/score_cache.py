"""Keeps a model's scores on disk. A file's name is a digest and its content a number, so it holds no text."""

import hashlib
import json
from pathlib import Path


class ScoreCache:
    def __init__(self, folder: Path, judge: object) -> None:
        """`judge` is all that decides a score, apart from what is scored."""
        self._folder, self._judge = folder, judge

    def get(self, subject: object) -> float | None:
        try:
            return float(json.loads(self._path(subject).read_bytes())["score"])
        except (FileNotFoundError, ValueError, LookupError, TypeError):  # a half-written file is not JSON
            return None

    def put(self, subject: object, score: float) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._path(subject).write_text(json.dumps({"score": score}), encoding="utf-8")

    def _path(self, subject: object) -> Path:
        return self._folder / hashlib.sha256(json.dumps([self._judge, subject], sort_keys=True).encode()).hexdigest()
