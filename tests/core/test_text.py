import pytest

from core.text.analyzer import document_terms, query_terms
from core.text.language import detect_language
from core.text.sentences import sentence_spans


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Resetting controllers", ["reset", "control"]),
        ("X-500", ["x500", "500"]),
        ("X\u2011500", ["x500", "500"]),
        ("Ｘ５００", ["x500", "500"]),
        ("3.8.14", ["3.8.14", "3", "8", "14"]),
        ("ERR_CONN_RESET", ["errconnreset", "err", "conn", "reset"]),
        ("getUserName", ["getusernam", "get", "user", "name"]),
        ("C++ C# C", ["c++", "c#", "c"]),
        ("295,891", ["295891"]),
        ("CAFÉ cafe\u0301", ["cafe", "cafe"]),
        ("盘点库", ["盘点", "点库", "盘", "点", "库"]),
    ],
)
def test_terms(text, terms):
    assert document_terms(text) == terms


def test_a_version_is_found_inside_a_longer_name():
    assert "3.8.14" in document_terms("firmware-v3.8.14.bin")


def test_queries_drop_stop_words_unless_nothing_else_is_left():
    assert query_terms("what is the warranty") == ["warranti"]
    assert query_terms("to be or not") == ["to", "be", "or", "not"]
    assert query_terms("what did the WHO say") == ["who", "say"]


def test_a_query_is_analysed_for_each_language_of_the_collection():
    assert {"haus", "hauser"} <= set(query_terms("Häuser", ["de", "en"]))


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Der Vertrag kann mit einer Frist von drei Monaten gekündigt werden.", "de"),
        ("仓库每周三盘点库存，请提前做好准备。", "zh"),
        ("The contract ends in March.", "en"),
        ("def f(x): return x", "en"),
        ("id | qty\n1 | 3", "en"),
    ],
)
def test_language(text, language):
    assert detect_language(text) == language


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Ames uses v3.8.14, e.g. On Mondays.", " It costs $1.50!", ' "Really?"', " Yes."],
        ["1. Open the lid.", "\n2. Pour."],
        ["仓库每周三盘点。", "周四休息。"],
        ["J. R. Smith left.", " No. 5 stayed."],
        ["It fell to 2.4 V.", " It cooled to 70 °C.", " Then it ran."],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == [each.strip() for each in sentences]
