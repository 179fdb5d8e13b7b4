import tomllib

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from app.server import LocalOnly
from app.web import theme
from tests.support.files import PROJECT


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8501", "origin": "http://localhost:8501"}, 200),
        ({"host": "elsewhere.example:8501"}, 403),
        ({"host": "localhost:8501", "origin": "http://elsewhere.example"}, 403),
        ({"host": "localhost:8501", "origin": "http://localhost:9000"}, 403),
    ],
)
def test_only_the_own_page_is_answered(headers, status):
    response = TestClient(LocalOnly(PlainTextResponse("page"))).get("/", headers=headers)
    assert response.status_code == status
    assert ("default-src 'self'" in response.headers.get("content-security-policy", "")) == (status == 200)


def test_the_wheel_puts_the_theme_where_it_is_looked_for():
    wheel = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert PROJECT / wheel["force-include"][".streamlit/config.toml"] == theme._INSTALLED
    assert theme.options()["theme.dark.backgroundColor"] == "#15191c"
