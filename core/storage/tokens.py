"""Who may use a server, and for what. Only a token's digest is stored."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Select, delete, select, update

from core.config import collection_name
from core.errors import QuothError, UsageError
from core.storage.catalog.database import Catalog
from core.storage.catalog.schema import access, sign_ins, tokens

SIGN_IN_SECONDS = 30 * 24 * 3600
_PREFIX = "quoth_"  # so that people and secret scanners know one when they see it
_NAME = re.compile(r"\w[\w .@-]{0,63}")
_LIVE = select(tokens).where(tokens.c.revoked.is_(None))


class Role(StrEnum):
    """Each may do what those before it may."""

    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


@dataclass(frozen=True)
class Grant:
    """What a token allows. It never changes; it can only be revoked."""

    token_id: int | None
    name: str
    role: Role
    collections: tuple[str, ...] = ()  # none means all

    def may(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)

    def reaches(self, collection: str) -> bool:
        return not self.collections or collection in self.collections

    def default_collection(self, usual: str) -> str:
        return usual if self.reaches(usual) else self.collections[0]


NO_TOKEN_NEEDED = Grant(None, "", Role.ADMIN)


@dataclass(frozen=True)
class Token:
    grant: Grant
    created: float
    revoked: float | None


@dataclass(frozen=True)
class Tokens:
    _catalog: Catalog

    def create(self, name: str, role: Role = Role.READ, collections: Sequence[str] = ()) -> str:
        """Returns the secret, which cannot be had again. From now on, servers need a token."""
        if not _NAME.fullmatch(name) or name.startswith(_PREFIX):
            raise UsageError("That is no name for a token. Use up to 64 letters, digits, spaces, dots, @ and hyphens.")
        if collections and role is Role.ADMIN:
            raise UsageError("An admin chooses where every collection's text is sent, so it cannot be limited to some.")
        names = list(dict.fromkeys(map(collection_name, collections)))
        secret = _PREFIX + secrets.token_urlsafe(32)
        values = {"name": name, "digest": _digest(secret), "role": role.value, "collections": names}
        with self._catalog.write():
            if self._catalog.rows(_LIVE.filter_by(name=name)):
                raise QuothError(f"There is a token named '{name}' already. Choose another name, or revoke it.")
            self._catalog.add(tokens, **values, created=time.time())
            self._require(True)
        return secret

    def every(self) -> list[Token]:
        """All tokens, oldest first, revoked ones too."""
        rows = self._catalog.rows(select(tokens).order_by(tokens.c.id))
        return [Token(_grant(row), row.created, row.revoked) for row in rows]

    def revoke(self, name: str) -> None:
        live = update(tokens).filter_by(name=name, revoked=None)
        if not (_NAME.fullmatch(name) and self._catalog.change(live.values(revoked=time.time()))):
            # What was typed stays out of the message: it may be the secret.
            raise QuothError("No live token has that name. `quoth token list` shows the names.")

    def switch_off(self) -> None:
        """Lets anyone on this machine in again."""
        with self._catalog.write():
            if names := [row.name for row in self._catalog.rows(_LIVE)]:
                raise QuothError(f"These tokens are still live: {', '.join(names)}. Revoke them first.")
            self._require(False)

    def required(self) -> bool:
        return bool(self._catalog.value(select(access.c.required)))

    def admit(self, secret: str) -> Grant | None:
        """Reads the catalog at each call, so that a revocation holds at once, on every server."""
        return self._admit(_LIVE.filter_by(digest=_digest(secret)))

    def sign_in(self, token_id: int) -> str:
        """Returns the key that a browser keeps in place of the token."""
        key, now = secrets.token_urlsafe(32), time.time()
        self._catalog.change(delete(sign_ins).where(sign_ins.c.expires < now))
        self._catalog.add(sign_ins, digest=_digest(key), token_id=token_id, expires=now + SIGN_IN_SECONDS)
        return key

    def admit_sign_in(self, key: str) -> Grant | None:
        return self._admit(
            _LIVE.join(sign_ins).where(sign_ins.c.digest == _digest(key), sign_ins.c.expires > time.time())
        )

    def sign_out(self, key: str) -> None:
        if self.admit_sign_in(key):  # so that a stranger cannot make the catalog write
            self._catalog.change(delete(sign_ins).filter_by(digest=_digest(key)))

    def keep_refusals(self, present: "Tokens") -> None:
        """Whoever the present catalog keeps out, this one, which replaces it, keeps out too."""
        for row in present._catalog.rows(select(tokens).where(tokens.c.revoked.is_not(None))):
            if not self._catalog.change(update(tokens).filter_by(digest=row.digest).values(revoked=row.revoked)):
                # A later restore may be of a backup in which it is live.
                self._catalog.add(tokens, **{name: value for name, value in row._asdict().items() if name != "id"})
        if present.required():
            self._require(True)

    def _admit(self, token: Select[Any]) -> Grant | None:
        with self._catalog.read():
            return next(map(_grant, self._catalog.rows(token)), None) if self.required() else NO_TOKEN_NEEDED

    def _require(self, required: bool) -> None:
        self._catalog.change(delete(access))
        self._catalog.add(access, required=required)


def _digest(secret: str) -> bytes:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _grant(row: Any) -> Grant:
    return Grant(row.id, row.name, Role(row.role), tuple(row.collections))
