import pytest

from quoth import UsageError, load_settings
from tests.support.files import write


def test_flags_beat_variables_which_beat_the_file(home, monkeypatch):
    write(home, {"quoth.toml": "\ufeff[search]\r\nk = 1\r\nalpha = 0.1\r\ncandidates = 11\r\n"})
    monkeypatch.setenv("QUOTH_SEARCH__K", "2")
    monkeypatch.setenv("QUOTH_SEARCH__ALPHA", "0.2")
    search = load_settings(search={"k": 3, "alpha": None}).search
    assert (search.k, search.alpha, search.candidates, search.fusion) == (3, 0.2, 11, "rrf")


def test_a_named_file_replaces_the_one_in_the_home(home, tmp_path):
    write(home, {"quoth.toml": "search.k = 1"})
    write(tmp_path, {"other.toml": "search.alpha = 0.9"})
    search = load_settings(tmp_path / "other.toml").search
    assert (search.k, search.alpha) == (10, 0.9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[llm]\nmodle = 'x'", "no setting llm.modle. Did you mean llm.model"),
        ("zebra = 1", "no setting zebra"),
        ("search.alpha = 2", "search.alpha is wrong"),
        ("search = 3", "search is wrong"),
        ("[llm", "must be TOML"),
    ],
)
def test_a_bad_file_names_its_fault(home, content, message):
    write(home, {"quoth.toml": content})
    with pytest.raises(UsageError, match=message):
        load_settings()


def test_an_unknown_variable_is_an_error(monkeypatch):
    monkeypatch.setenv("QUOTH_LLM_MODEL", "x")
    with pytest.raises(UsageError, match="Did you mean QUOTH_LLM__MODEL"):
        load_settings()


def test_the_variables_that_kubernetes_sets_for_a_service_are_ignored(monkeypatch, caplog):
    for name in ("QUOTH_PORT", "QUOTH_SERVICE_HOST", "QUOTH_PORT_8501_TCP_ADDR", "QUOTH_QDRANT_PORT"):
        monkeypatch.setenv(name, "tcp://10.0.0.1:8501")
    assert (load_settings().qdrant.url, caplog.text) == (None, "")


def test_encodings_are_listed_with_commas_and_checked(monkeypatch):
    monkeypatch.setenv("QUOTH_INGEST__ENCODINGS", "Windows-1250, koi8-r")
    assert load_settings().ingest.encodings == ("cp1250", "koi8-r")
    with pytest.raises(UsageError, match="klingon is no encoding"):
        load_settings(ingest={"encodings": ["klingon"]})
