import tomllib

from app.web import theme
from tests.support.files import PROJECT


def test_the_wheel_puts_the_theme_where_it_is_looked_for():
    wheel = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert PROJECT / wheel["force-include"][".streamlit/config.toml"] == theme._INSTALLED
    assert theme.options()["theme.dark.backgroundColor"] == "#15191c"
