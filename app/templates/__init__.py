"""The plain pages that stand outside Streamlit. They run no script and load nothing."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader
from starlette.responses import HTMLResponse

_TEMPLATES = Environment(loader=PackageLoader("app", "templates"), autoescape=True, trim_blocks=True)


def render(name: str, status: int = 200, headers: Mapping[str, str] | None = None, **values: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(name).render(values), status, headers)
