import tomllib

import pytest

from app.web import llm_choice
from quoth import UsageError, load_settings
from tests.support.files import write

FILE = (
    '# mine\n[search]\nk = 3 # few\n\n[llm]\nmodel = "a"\nbase_url = "http://me:pw@127.0.0.1:1/v1"\napi_key = "old"\n'
)


def change(quoth, **changes):
    path = quoth.settings.home / "quoth.toml"
    llm_choice.save(quoth, llm_choice.propose(quoth.settings.llm, **changes), path)
    assert quoth.settings.llm.model_dump() == load_settings().llm.model_dump()  # now, and after a restart
    return path.read_text()


def test_other_lines_stay_and_a_key_stays_only_with_its_address(open_quoth, home):
    write(home, {"quoth.toml": FILE})
    quoth = open_quoth()
    assert llm_choice.shown_address(quoth.settings.llm) == "http://127.0.0.1:1/v1"
    assert change(quoth, model="b", base_url="http://127.0.0.1:1/v1") == FILE.replace('"a"', '"b"')
    assert tomllib.loads(change(quoth, base_url="http://127.0.0.1:2/v1"))["llm"] == {
        "model": "b",
        "base_url": "http://127.0.0.1:2/v1",
    }
    assert tomllib.loads(change(quoth, model="", base_url="", api_key="new"))["llm"] == {"api_key": "new"}


def test_dotted_keys_are_edited_in_place(open_quoth, home):
    write(home, {"quoth.toml": 'llm.model = "a"\nsearch.k = 3\n'})
    assert tomllib.loads(change(open_quoth(), api_key="k")) == {
        "llm": {"model": "a", "api_key": "k"},
        "search": {"k": 3},
    }


def test_a_variable_wins_and_stays_out_of_the_file(open_quoth, monkeypatch):
    monkeypatch.setenv("QUOTH_LLM__API_KEY", "from-the-shell")
    quoth = open_quoth()
    assert llm_choice.overridden() == {"api_key": "QUOTH_LLM__API_KEY"}
    assert tomllib.loads(change(quoth, model="a", api_key="typed")) == {"llm": {"model": "a"}}
    with pytest.raises(UsageError, match="would go to the new address"):
        change(quoth, base_url="http://127.0.0.1:2/v1")


def test_an_address_needs_its_scheme(quoth):
    with pytest.raises(UsageError, match="must start with http"):
        change(quoth, base_url="localhost:11434")
