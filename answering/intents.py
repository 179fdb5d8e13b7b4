"""What a message is after, told by where the encoder puts it among examples. It needs no language model."""

from functools import lru_cache

import numpy as np

from answering.scope import SearchScope
from core.models.encoder import Encoder
from core.models.network import Floats
from core.text.analyzer import is_stop_word
from core.text.words import squeeze

_EXAMPLES = {
    "Hello. Ask me about your documents.": "hi, hello, hey, hi there, hello there, hey there, hey quoth, greetings, "
    "good morning, good afternoon, good evening, how are you, hi how are you, hallo, guten tag, bonjour, hola, "
    "buenos días, ciao, olá, 你好",
    "You are welcome.": "thanks, thank you, thanks a lot, thank you very much, thank you so much, many thanks, thx, "
    "cheers, ok thanks, great thanks, perfect thank you, thanks that helps, thanks that worked, that was helpful, "
    "thanks for your help, much appreciated, danke, danke schön, vielen dank, merci, merci beaucoup, gracias, "
    "grazie, obrigado, 谢谢",
    "Ask me whenever you need more.": "ok, okay, got it, great, cool, awesome, nice one, bye, goodbye, bye bye, "
    "good night, see you later, that is all",
}
_REPLIES = {example: reply for reply, examples in _EXAMPLES.items() for example in examples.split(", ")}
_WORDS = {word for example in _REPLIES for word in example.split()}
_TOWARDS_STEPS = 0.65  # of the way from the examples that ask for facts to those that ask for steps
_LONGEST = 50  # characters
_STEPS_AND_FACTS = (
    ("How do I descale the kettle?", "How often should I descale the kettle?"),
    ("how can i renew my permit", "how long is my permit valid"),
    ("What are the steps to close an account?", "What is the fee to close an account?"),
    ("how to install the driver", "which driver does it need"),
    ("The door is stuck. How do I fix it?", "The door is stuck. Is that covered?"),
    ("What do I do to book a room?", "Who is allowed to book a room?"),
    ("Walk me through replacing the filter", "What size is the filter?"),
    ("procedure for reporting an accident", "deadline for reporting an accident"),
    ("I want to move my data, how do I go about it?", "I want to move my data, how much space do I need?"),
    ("instructions for pairing the remote", "range of the remote"),
    ("How do I apply for a grant?", "When can I apply for a grant?"),
    ("How should I set up the tent?", "How many people fit in the tent?"),
    ("Wie wechsle ich den Reifen?", "Wie viel kostet der Reifen?"),
    ("¿Cómo cambio la dirección?", "¿Cuál es la dirección?"),
)


def small_talk_reply(scope: SearchScope, message: str) -> str:
    """Empty for a message that should be searched for."""
    if len(message) > _LONGEST or any(map(str.isdigit, message)):
        return ""
    words = list(filter(None, map(squeeze, message.split())))
    vectors, close = _examples(scope.encoder)
    likeness = vectors @ scope.encoder.embed_query(" ".join(words) or message)
    known = _WORDS if len(words) > 1 else _REPLIES
    own_words = " ".join(word for word in words if word not in known and not (words[1:] and is_stop_word(word)))
    # "Thank you letter" is as close to thanks as "thanks mate" is, but the documents speak of letters.
    if likeness.max() < close or (own_words and ("?" in message or scope.mentions(own_words))):
        return ""
    return list(_REPLIES.values())[likeness.argmax()]


def asks_for_steps(encoder: Encoder, question: str) -> bool:
    facts, steps = _ways_of_asking(encoder)
    along = (encoder.embed_query(question) - facts) @ (steps - facts) / ((steps - facts) @ (steps - facts))
    return bool(along > _TOWARDS_STEPS)


@lru_cache(maxsize=4)
def _examples(encoder: Encoder) -> tuple[Floats, float]:
    """Encoders differ in scale, so "close" is how close the examples typically are to one another."""
    vectors = encoder.embed_queries(list(_REPLIES))
    likeness = vectors @ vectors.T - 2 * np.eye(len(vectors))
    return vectors, float(np.median(likeness.max(axis=1)))


@lru_cache(maxsize=4)
def _ways_of_asking(encoder: Encoder) -> tuple[Floats, Floats]:
    """The examples come in pairs, so that their subjects cancel and only the manner of asking is left."""
    steps, facts = (encoder.embed_queries(side).mean(axis=0) for side in zip(*_STEPS_AND_FACTS, strict=True))
    return facts, steps
