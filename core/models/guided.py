"""Finds the reply of a given form that a language model is least unwilling to write.

Taking the best allowed token at each step is not enough: after "AND", a model may find that nothing it meant to say is
allowed, and go on with nonsense. So other branches are tried where it was forced.
"""

import heapq
import math
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from core.models.network import Floats

if TYPE_CHECKING:
    from llguidance import LLMatcher

_WORTH_TRYING = 1.0  # the regret that a branch must stand to save
_HOPELESS = 9.0  # the regret at which a search ends; beyond it, a minute goes into finding nonsense


class Guided(NamedTuple):
    text: str
    regret: float = 0  # the sum of what each token's logit lacks of the best one's
    surprise: float = 0  # the negative log of the reply's probability, without the tokens that had no rival


def best_match(
    guide: "LLMatcher", logits_after: Callable[[list[int]], Floats], ends: Collection[int], longest: int, width: int
) -> tuple[list[int], float, float]:
    """The tokens, their regret and their surprise. Empty if none was finished. `width` rivals are kept at each step."""
    best: tuple[list[int], float, float] = [], 0, 0
    least, steps = _HOPELESS if width else math.inf, 2 * longest
    branches: list[tuple[float, list[int], float]] = [(0, [], 0)]
    while branches and steps > 0 and branches[0][0] < least - _WORTH_TRYING:
        regret, reply, spread = heapq.heappop(branches)
        guide.reset()
        guide.consume_tokens(reply)
        while regret < least and len(reply) < longest and steps > 0 and not guide.is_stopped():
            # Tokens that the form leaves no choice of are read together, which is faster than writing them.
            if not (tokens := guide.compute_ff_tokens()):
                logits, steps = logits_after(reply), steps - 1
                regrets = np.where(np.frombuffer(guide.compute_logit_bias(), np.uint8), logits.max() - logits, np.inf)
                spread += float(np.log(np.exp(logits - logits.max()).sum()))
                token, *others = map(int, np.argsort(regrets)[: width + 1])
                for other in others if reply else ():  # its first word, a refusal or not, stands
                    if other not in ends:
                        heapq.heappush(branches, (regret + float(regrets[other]), [*reply, other], spread))
                regret, tokens = regret + float(regrets[token]), [token]
            guide.consume_tokens(tokens)
            reply = reply + tokens
        if guide.is_stopped() and not guide.is_error() and regret < least:
            best, least = (reply, regret, regret + spread), regret
    return best
