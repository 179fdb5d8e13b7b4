"""Download buttons. A file that is offered in any other way is refused by `app/access/pages.py`."""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from app.access.pages import owned
from app.web.visit import current


def offer(
    label: str,
    data: str | bytes | Callable[[], bytes],
    name: str,
    media_type: str,
    look: Literal["secondary", "tertiary"] = "tertiary",
) -> None:
    media_type = owned(media_type, current().grant)
    st.download_button(label, data, name, media_type, on_click="ignore", icon=":material/download:", type=look)
