"""The built-in language model as a judge of one claim. It reads only the evidence, which keeps it quick and strict."""

from collections.abc import Callable

from core.models.language_model import Lane, LanguageModel
from core.models.roles import Models
from core.settings import Settings

# A premise and a claim give the logit of Yes less that of No, or None while the model cannot be had.
Judge = Callable[[str, str], float | None]

_RULES = "You check statements against a document, down to each name, figure and negation."
_TASK = (
    "<document>\n{}\n</document>\n\nStatement: {}\n\nIs the statement true according to the document? Reply Yes or No."
)
_PREMISE, _CLAIM = 400, 200  # tokens


def no_judge(premise: str, claim: str) -> None:
    return None


def ask(model: LanguageModel, premise: str, claim: str) -> float:
    task = _TASK.format(model.clip(premise, _PREMISE), model.clip(claim, _CLAIM))
    return model.agreement([{"role": "system", "content": _RULES}, {"role": "user", "content": task}], Lane.CHECK)


def second_judge(models: Models, settings: Settings) -> Judge:
    """It takes a turn for each claim, so that a slow LLM keeps nobody from the model."""

    def judge(premise: str, claim: str) -> float | None:
        with models.built_in().turn() as model:
            return ask(model, premise, claim) if model else None

    return judge if settings.checks_built_in else no_judge
