"""Tells a document's language."""

from functools import cache
from typing import Any

ENGLISH = "en"

# Snowball's languages and the widely written others. Dialects are left out: they claim English text.
_KNOWN = """ar bg bn ca cs da de el en es et eu fa fi fr ga he hi hr hu hy id it ja km ko lo lt lv my ne nl no pl pt
ro ru sk sl sr sv ta te th tr uk ur vi zh""".split()  # noqa: SIM905
_SURE = 0.7
_SAMPLES, _SAMPLE_LENGTH = 5, 600


def detect_language(text: str) -> str:
    """Its ISO 639-1 code. Tables, code and scraps that show no language count as English."""
    step = max(len(text) // _SAMPLES, _SAMPLE_LENGTH)
    sample = " ".join(text[at : at + _SAMPLE_LENGTH] for at in range(0, len(text), step))
    language, probability = _identifier().classify(sample)
    return str(language) if probability >= _SURE else ENGLISH


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_KNOWN)
    return identifier
