"""Keeps passwords, tokens and keys out of whatever is stored, shown or logged, and what names a document in it."""

import hashlib
import mimetypes
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from core.errors import first_line

# Names of parameters and settings that only prove a right.
CREDENTIAL = re.compile(
    r"passw|passphrase|secret|credential|signature|(?:api|access|account|private|subscription)[-_. ]?key"
    r"|(?:access|auth|api|bearer|id|private|refresh|security)[-_. ]?token|session[-_]?id|sessid"
    r"|(?<![a-z])(?:auth|authorization|jwt|pass|pwd|sig)$",
    re.IGNORECASE,
)
_BESIDE_A_SIGNATURE = re.compile(r"x-(?:amz|goog)-|expires$|policy$|key-pair-id$", re.IGNORECASE)
# These may prove a right, or be all that tells one document from another.
_TOKEN = re.compile(r"(?:token|session)$", re.IGNORECASE)
_KEY = re.compile(r"(?:key|ticket)$", re.IGNORECASE)
_PROOF = re.compile(r"(?:hash|mac|code|nonce|\bsid|app_?id)$|^.{0,2}$", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?:.*[-_.])?[A-Za-z\d+/=]{16,}(?:[-_.].*)?")
_HEXADECIMAL = re.compile(r"[\da-f-]+", re.IGNORECASE)
_LABEL = re.compile(r"(?=.{1,15}$)(?=.*\d|[^a-z]*$)(?:(?:[^\W\d_]+|\d+|[^\W_]{1,5})(?:[-_. :/]|$))*")  # such as HR-12
_SERVES_MANY = re.compile(r"\.(?:php|aspx?|jsp|cgi|pl|[sx]?html?)$", re.IGNORECASE)
_AZURE_CONTAINER = re.compile(r"(?:az|abfss?)://[^/:@]+@", re.IGNORECASE)  # stands where a user would
_AUTHORITY = r"(?:[^{0}]*@)?(?:\[[^\]]*\]|[^:@{0}]*)(?::\d*)?(?![^{0}])"  # up to one of these characters
_WEB_ADDRESS = re.compile(r"""https?://[^\s"'<>]+""")  # a driver's own requests may be signed


class _Parts(NamedTuple):
    public: str
    login: str  # the user, and after a colon the password
    credentials: list[str]
    doubtful: list[tuple[str, str]]  # names and values


def public_address(address: str) -> str:
    """Without its user, its password, a page's fragment, and the parameters that are or may be credentials."""
    return _split(address).public


def address_identity(address: str) -> str:
    """The public address, with a digest of what was left out where that may say which document is meant."""
    public, *_, doubtful = _split(address)
    name = public.partition("?")[0].rpartition("/")[2]
    names_a_file = mimetypes.guess_type(name)[0] and not _SERVES_MANY.search(name)
    # The token of a link to one file is new each time that the file is shared.
    if not doubtful or (names_a_file and not any(_KEY.fullmatch(each) for each, _ in doubtful)):
        return public
    return _with_digest(public, (value for _, value in doubtful))


def address_source(address: str) -> str:
    """The name that people see. Two pages that differ only in a hidden key must not have the same."""
    public, *_, doubtful = _split(address)
    return address_identity(address) if any(_KEY.fullmatch(name) for name, _ in doubtful) else public


def former_identity(address: str) -> str:
    """Where a catalog of version 5 to 7 may have this page: those hid every key, and every value that looks random."""
    public, *_, doubtful = _split(address, hides_names=True)
    return _with_digest(public, (value for _, value in doubtful))


def login_of(address: str) -> tuple[str, str]:
    """The user and the password in it, as they are written."""
    user, _, password = _split(address).login.partition(":")
    return user, password


def redacted(said: object, *, address: str = "", key: str = "") -> str:
    """The first line of what a library or a server said, which may quote the key or any part of the address."""
    parts, message = _split(address), str(said).strip() or type(said).__name__
    for secret in filter(None, (key, *parts.credentials, *(value for _, value in parts.doubtful))):
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return first_line(Exception(_WEB_ADDRESS.sub(lambda found: public_address(found[0]), message)))


def _with_digest(public: str, hidden: Iterable[str]) -> str:
    return f"{public}#{hashlib.sha256('&'.join(hidden).encode(errors='replace')).hexdigest()[:8]}"


def _split(address: str, *, hides_names: bool = False) -> _Parts:
    scheme, separator, rest = address.partition("://")
    if not separator or scheme.startswith("rclone:"):
        return _Parts(address, "", [], [])
    scheme = scheme.lower()
    is_web = scheme in ("http", "https")  # in a store, # and ? are letters of a name
    # A page or a stored file may have an @ in its path. A database's password may hold any character, unescaped.
    authority = None if scheme.startswith("postgres") else re.match(_AUTHORITY.format("/?#" if is_web else "/"), rest)
    at = -1 if _AZURE_CONTAINER.match(address) else rest.rfind("@", 0, authority.end() if authority else len(rest))
    login = rest[: max(at, 0)]
    credentials, doubtful, kept = [login.partition(":")[2]], [], []
    rest = rest[at + 1 :].partition("#")[0] if is_web else rest[at + 1 :]
    place, _, query = rest.partition("?")
    for parameter in (parameters := list(filter(None, query.split("&")))):
        name, has_value, value = parameter.partition("=")
        name, value = (unquote_plus(name), value) if has_value else ("", name)
        if CREDENTIAL.search(name):
            credentials.append(value)
        elif _BESIDE_A_SIGNATURE.match(name):
            continue
        elif (has_value or is_web) and _may_be_secret(name, unquote(value), hides_names or not is_web):
            doubtful.append((name, value))
        else:
            kept.append(parameter)
    shown = rest if kept == parameters and not is_web else f"{place}{'?' * bool(kept)}{'&'.join(kept)}"
    return _Parts(f"{scheme}://{shown}", login, credentials, doubtful)


def _may_be_secret(name: str, value: str, hides_names: bool) -> bool:
    if _TOKEN.search(name):
        return True
    if _KEY.search(name):
        return hides_names or not _LABEL.fullmatch(value)
    is_label = name.lower().endswith("id") or _HEXADECIMAL.fullmatch(value)
    is_name = name.lower() == "id" or (is_label and not _PROOF.search(name))
    return bool(_RANDOM.fullmatch(value)) and (hides_names or not is_name)
