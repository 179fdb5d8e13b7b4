"""The page that chooses who writes the answers."""

import re
from typing import Any

import streamlit as st

from app.server.shared import served
from app.web import llm_choice
from app.web.markup import joined, note, quiet, shortened, show
from app.wording import describe_writer
from core.settings import LLMSettings
from quoth import QuothError

_NAMES = {"model": "the Model", "base_url": "the Address", "api_key": "the Key", "context_tokens": "the model's window"}


def page() -> None:
    quoth, fixed = served().quoth, llm_choice.overridden()
    present = quoth.settings.llm
    st.title("Settings", anchor=False)
    saved = "Saved. " if st.session_state.pop("saved", False) else ""
    show(note(saved + _in_the_pages_words(describe_writer(quoth)), "good" if saved else "info"))
    st.header("Let another language model write the answers", anchor=False)
    st.caption(
        "A larger model than the built-in one gives better answers, and each of its sentences is checked too. "
        "Your question and the passages found for it are then sent to the address below."
    )
    overrides = (f"The variable {name} decides llm.{key}, so it cannot be changed here." for key, name in fixed.items())
    if fixed:
        show(joined(note(_in_the_pages_words(text), "warning") for text in overrides))
    with st.form(f"llm-{st.session_state.setdefault('saves', 0)}"):
        changes = _fields(present, fixed)
        with st.container(horizontal=True):
            saving, testing = st.form_submit_button("Save", type="primary"), st.form_submit_button("Test")
    try:
        if testing:
            with st.spinner("Asking the model…"):
                reply = llm_choice.try_out(llm_choice.propose(present, **changes))
            show(note(f"The model works. It said: {shortened(reply, 100)}", "good"))
        if saving:
            _save(llm_choice.propose(present, **changes))
        if present.model and st.button("Stop using this model", disabled="model" in fixed):
            _save(llm_choice.propose(present, model=""))
    except QuothError as error:
        show(note(_in_the_pages_words(str(error)), "problem"))
    show(quiet(f"Settings are kept in {served().settings_file}."))


def _in_the_pages_words(message: str) -> str:
    return re.sub(r"\bllm\.(\w+)", lambda key: _NAMES.get(key[1], f"{key[0]} in the settings file"), message)


def _fields(present: LLMSettings, fixed: dict[str, str]) -> dict[str, Any]:
    changes = {
        "model": st.text_input("Model", present.model or "", placeholder="Such as llama3.2", disabled="model" in fixed),
        "base_url": st.text_input(
            "Address",
            llm_choice.shown_address(present),
            placeholder="Empty for OpenAI; http://localhost:11434/v1 for Ollama",
            disabled="base_url" in fixed,
        ),
        "api_key": st.text_input(
            "Key",
            type="password",
            placeholder="Saved. It is cleared if the address changes."
            if present.api_key
            else "If the server needs one",
            disabled="api_key" in fixed,
            autocomplete="off",
        ),
        "context_tokens": st.number_input(
            "The model's window, in tokens",
            512,
            value=present.context_tokens,
            step=1024,
            disabled="context_tokens" in fixed,
        ),
    }
    forget = present.api_key and "api_key" not in fixed and st.checkbox("Forget the saved key")
    return {key: value for key, value in changes.items() if key != "api_key" or value or forget}


def _save(chosen: LLMSettings) -> None:
    llm_choice.save(served().quoth, chosen, served().settings_file)
    served().quoth.prepare_writer(wait=False)
    st.session_state["saved"] = True
    st.session_state["saves"] += 1  # a new form, which no longer holds the key
    st.rerun()
