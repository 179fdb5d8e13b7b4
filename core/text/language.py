"""Tells a document's language."""

from functools import cache
from typing import Any

ENGLISH = "en"

# Snowball's languages and the widely written others. Dialects are left out: they claim English text.
_KNOWN = """ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech da:Danish de:German el:Greek en:English es:Spanish
et:Estonian eu:Basque fa:Persian fi:Finnish fr:French ga:Irish he:Hebrew hi:Hindi hr:Croatian hu:Hungarian hy:Armenian
id:Indonesian it:Italian ja:Japanese km:Khmer ko:Korean lo:Lao lt:Lithuanian lv:Latvian my:Burmese ne:Nepali nl:Dutch
no:Norwegian pl:Polish pt:Portuguese ro:Romanian ru:Russian sk:Slovak sl:Slovenian sr:Serbian sv:Swedish ta:Tamil
te:Telugu th:Thai tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese zh:Chinese"""
NAMES = {entry[:2]: entry[3:] for entry in _KNOWN.split()}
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
    identifier.set_languages(list(NAMES))
    return identifier
