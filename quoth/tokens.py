"""Who may use a server, and for what. Only a token's digest is stored."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, insert, select, update

from core.catalog.schema import access, sign_ins, tokens
from core.errors import QuothError, UsageError
from quoth.library import Quoth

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


class Tokens:
    def __init__(self, quoth: Quoth) -> None:
        self._quoth, self._catalog = quoth, quoth.workspace.catalog

    def create(self, name: str, role: Role = Role.READ, collections: Sequence[str] = ()) -> str:
        """Returns the secret, which cannot be had again. From now on, servers need a token."""
        if not _NAME.fullmatch(name) or name.startswith(_PREFIX):
            raise UsageError("That is no name for a token. Use up to 64 letters, digits, spaces, dots, @ and hyphens.")
        if collections and role is Role.ADMIN:
            raise UsageError("An admin chooses where every collection's text is sent, so it cannot be limited to some.")
        names = list(dict.fromkeys(self._quoth.collection(each).name for each in collections))
        secret = _PREFIX + secrets.token_urlsafe(32)
        values = {"name": name, "digest": _digest(secret), "role": role.value, "collections": names}
        with self._catalog.write() as connection:
            if connection.execute(_LIVE.filter_by(name=name)).first():
                raise QuothError(f"There is a token named '{name}' already. Choose another name, or revoke it.")
            connection.execute(insert(tokens).values(**values, created=time.time()))
            _require(connection, True)
        return secret

    def every(self) -> list[Token]:
        """Oldest first, revoked ones too."""
        with self._catalog.read() as connection:
            rows = connection.execute(select(tokens).order_by(tokens.c.id)).all()
        return [Token(_grant(row), row.created, row.revoked) for row in rows]

    def revoke(self, name: str) -> None:
        live = update(tokens).filter_by(name=name, revoked=None)
        with self._catalog.write() as connection:
            if not (_NAME.fullmatch(name) and connection.execute(live.values(revoked=time.time())).rowcount):
                # What was typed stays out of the message: it may be the secret.
                raise QuothError("No live token has that name. `quoth token list` shows the names.")

    def switch_off(self) -> None:
        """Lets anyone on this machine in again."""
        with self._catalog.write() as connection:
            if names := [row.name for row in connection.execute(_LIVE)]:
                raise QuothError(f"These tokens are still live: {', '.join(names)}. Revoke them first.")
            _require(connection, False)

    def required(self) -> bool:
        with self._catalog.read() as connection:
            return _required(connection)

    def admit(self, secret: str) -> Grant | None:
        """Read anew at each call, so that a revocation holds at once, on every server of the catalog."""
        return self._admit(_LIVE.filter_by(digest=_digest(secret)))

    def sign_in(self, token_id: int) -> str:
        """Returns the key that a browser keeps in place of the token."""
        key, now = secrets.token_urlsafe(32), time.time()
        with self._catalog.write() as connection:
            connection.execute(delete(sign_ins).where(sign_ins.c.expires < now))
            values = {"digest": _digest(key), "token_id": token_id, "expires": now + SIGN_IN_SECONDS}
            connection.execute(insert(sign_ins).values(values))
        return key

    def admit_sign_in(self, key: str) -> Grant | None:
        return self._admit(
            _LIVE.join(sign_ins).where(sign_ins.c.digest == _digest(key), sign_ins.c.expires > time.time())
        )

    def sign_out(self, key: str) -> None:
        if self.admit_sign_in(key):  # so that a stranger cannot make the catalog write
            with self._catalog.write() as connection:
                connection.execute(delete(sign_ins).filter_by(digest=_digest(key)))

    def _admit(self, token: Select[Any]) -> Grant | None:
        with self._catalog.read() as connection:
            if not _required(connection):
                return NO_TOKEN_NEEDED
            row = connection.execute(token).first()
        return _grant(row) if row else None


def keep_refusals(present: Connection, restored: Connection) -> None:
    """Whoever the present catalog keeps out, the one that replaces it keeps out too."""
    for row in present.execute(select(tokens).where(tokens.c.revoked.is_not(None))).mappings():
        if not restored.execute(update(tokens).filter_by(digest=row["digest"]).values(revoked=row["revoked"])).rowcount:
            # A later restore may be of a backup in which it is live.
            restored.execute(insert(tokens).values({name: value for name, value in row.items() if name != "id"}))
    if _required(present):
        _require(restored, True)


def _digest(secret: str) -> bytes:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _grant(row: Row[Any]) -> Grant:
    return Grant(row.id, row.name, Role(row.role), tuple(row.collections))


def _required(connection: Connection) -> bool:
    return any(connection.scalars(select(access.c.required)).all())


def _require(connection: Connection, required: bool) -> None:
    connection.execute(delete(access))
    connection.execute(insert(access).values(required=required))
