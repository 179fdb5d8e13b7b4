"""Reads settings from flags, then QUOTH_* variables, then quoth.toml."""

import difflib
import logging
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_settings import EnvSettingsSource

from core.errors import UsageError, first_line
from core.settings import Section, Settings

PREFIX = "QUOTH_"
SectionT = TypeVar("SectionT", bound=Section)

log = logging.getLogger("quoth")


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """`flags` nest as the file does: `search={"k": 3}`. A flag of None is not given."""
    given = _merge(_from_environment(), flags)
    if config is None:
        in_home = _validate(Settings, given).home / "quoth.toml"
        config = in_home if in_home.exists() else None
    written = _from_file(config) if config else {}
    try:
        return _validate(Settings, _merge(written, given))
    except UsageError as error:
        _validate(Settings, given)
        raise UsageError(f"{error} It stands in {config}.") from None


def unusable_settings(values: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """The path to each setting that is unknown or wrong."""
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        return list(dict.fromkeys(tuple(map(str, problem["loc"][:2])) for problem in error.errors()))
    return []


def override(section: SectionT, changes: Mapping[str, Any]) -> SectionT:
    """A checked copy of `section` with `changes`."""
    return _validate(type(section), _merge(section.model_dump(exclude_unset=True), changes))


def collection_name(name: str) -> str:
    """The name, if a collection may have it."""
    return _validate(Settings, {"collection": name}).collection


def known_settings(section: type[Section] = Settings) -> Iterator[tuple[str, FieldInfo]]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            yield from ((f"{name}.{key}", inner) for key, inner in known_settings(type(field.default)))
        else:
            yield name, field


def _from_environment() -> dict[str, Any]:
    known = [PREFIX + name.upper().replace(".", "__") for name, _ in known_settings()]
    for variable in (each for each, value in os.environ.items() if each.startswith(PREFIX) and value):
        if variable not in known:
            # Others set such variables too, as Kubernetes does QUOTH_PORT for a service of that name.
            if "__" in variable or variable.replace("_", "") in (name.replace("_", "") for name in known):
                raise _unknown(variable, known)
            if close := difflib.get_close_matches(variable, known, n=1, cutoff=0.9):
                log.warning("%s is no setting, and is ignored. Did you mean %s?", variable, close[0])
    model: Any = Settings  # which is no BaseSettings, so that making one reads no variable
    source = EnvSettingsSource(model, env_prefix=PREFIX, env_nested_delimiter="__")
    source.env_vars = {name: value for name, value in source.env_vars.items() if value and name.upper() in known}
    return source()


def _from_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {first_line(error)}. It must be TOML in UTF-8.") from error


def _merge(lower: Mapping[str, Any], higher: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    for key, value in higher.items():
        if isinstance(value, Mapping) and isinstance(below := merged.get(key, {}), Mapping):
            merged[key] = _merge(below, value)
        elif value is not None:
            merged[key] = value
    return merged


def _validate(section: type[SectionT], values: Mapping[str, Any]) -> SectionT:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise _unknown(name, [known for known, _ in known_settings(section)]) from None
        # The value stays out of the message: it may be a key.
        raise UsageError(f"The setting {name} is wrong: {problem['msg']}.") from None


def _unknown(name: str, known: list[str]) -> UsageError:
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
    remedy = f"Did you mean {close[0]}?" if close else "Remove it; docs/settings.md lists the settings."
    return UsageError(f"There is no setting {name}. {remedy}")
