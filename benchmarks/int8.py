"""What int8 costs each model: the same work again in float32, as the models' makers run them."""

import random
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from answering.check.second_judge import no_judge
from answering.check.verdicts import decide
from benchmarks.common import CACHE, arguments, print_header, print_row
from benchmarks.retrieval import DEVELOPMENT, means
from benchmarks.score_store import open_remembering
from core.settings import ModelSettings, Settings
from eval.answers import grounding
from eval.datasets.dataset import load_dataset
from eval.retrieval import SYSTEMS
from quoth import Quoth

Figures = dict[str, float | None]


def search(quoth: Quoth, data: Path, names: list[str], limit: int | None = None) -> Figures:
    rows = [means(load_dataset(quoth, data / name, limit=limit, only_labelled=True)) for name in names]
    scores = dict(zip(SYSTEMS, map(fmean, zip(*rows, strict=True)), strict=True))
    return {f"{system}, nDCG@10": scores[system] for system in ("dense", "default")}


def checker(quoth: Quoth, data: Path) -> Figures:
    answers = random.Random(0).sample(grounding.read_answers(data / "ragtruth-qa", "test", []), 100)
    claims = grounding.examine(quoth.home.models, answers, no_judge)
    return grounding.measure(answers, claims, [decide(claim.findings)[0] for claim in claims])


PARTS: dict[str, Callable[[Quoth, Path], Figures]] = {
    "english": lambda quoth, data: search(quoth, data, DEVELOPMENT),
    "multilingual": lambda quoth, data: search(quoth, data, ["xquad/de"], limit=100),
    "checker": checker,
}

if __name__ == "__main__":
    folder, wanted = arguments(__doc__, PARTS)
    unquantised = Settings(home=CACHE / "float32", models=ModelSettings(runtime="torch"))
    with open_remembering() as int8, Quoth(unquantised) as float32:
        for part in wanted:
            ours, theirs = (PARTS[part](quoth, folder) for quoth in (int8, float32))
            print_header(part, "int8", "float32")
            for name, figure in ours.items():
                print_row([name, figure, theirs[name]])
