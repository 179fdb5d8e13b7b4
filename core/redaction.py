"""Keeps passwords, tokens and keys out of whatever is stored, shown or logged."""

import hashlib
import mimetypes
import re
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
# These may also be all that tells one shared document from another.
_CREDENTIAL_OR_NAME = re.compile(r"(?:token|key|ticket|session)$", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?:.*[-_.])?[A-Za-z\d+/=]{16,}(?:[-_.].*)?")
_AZURE_CONTAINER = re.compile(r"(?:az|abfss?)://[^/:@]+@", re.IGNORECASE)  # stands where a user would
_AUTHORITY = re.compile(r"(?:[^/?#]*@)?(?:\[[^\]]*\]|[^:/?#@]*)(?::\d*)?(?![^/?#])")
_WEB_ADDRESS = re.compile(r"""https?://[^\s"'<>]+""")  # a driver's own requests may be signed


class _Parts(NamedTuple):
    public: str
    credentials: list[str]
    doubtful: list[str]


def public_address(address: str) -> str:
    """Without its user, password and fragment, and without the parameters that are or may be credentials."""
    return _split(address).public


def address_identity(address: str) -> str:
    """The public address, with a digest of what was left out where that may say which document is meant."""
    public, _, doubtful = _split(address)
    names_a_file = mimetypes.guess_type(public.partition("?")[0].rpartition("/")[2])[0] is not None
    if not doubtful or (names_a_file and not re.search(r"\.(?:php|aspx?|jsp|cgi)(?:\?|$)", public)):
        return public
    return f"{public}#{hashlib.sha256('&'.join(doubtful).encode(errors='replace')).hexdigest()[:8]}"


def redacted(said: object, *, address: str = "", key: str = "") -> str:
    """The first line of what a library or a server said, which may quote the key or any part of the address."""
    parts, message = _split(address), str(said).strip() or type(said).__name__
    for secret in filter(None, (key, *parts.credentials, *parts.doubtful)):
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return first_line(Exception(_WEB_ADDRESS.sub(lambda found: public_address(found[0]), message)))


def _split(address: str) -> _Parts:
    scheme, separator, rest = address.partition("://")
    if not separator:
        return _Parts(address, [], [])
    # A page or a stored file may have an @ in its path. A database's password may hold any character, unescaped.
    authority = None if scheme.lower().startswith("postgres") else _AUTHORITY.match(rest)
    at = -1 if _AZURE_CONTAINER.match(address) else rest.rfind("@", 0, authority.end() if authority else len(rest))
    credentials, doubtful, kept = [rest[: max(at, 0)].partition(":")[2]], [], []
    place, _, query = rest[at + 1 :].partition("#")[0].partition("?")
    for parameter in filter(None, query.split("&")):
        name, has_value, value = parameter.partition("=")
        name, value = (unquote_plus(name), value) if has_value else ("", name)
        if CREDENTIAL.search(name):
            credentials.append(value)
        elif _BESIDE_A_SIGNATURE.match(name):
            continue
        elif _CREDENTIAL_OR_NAME.search(name) or _RANDOM.fullmatch(unquote(value)):
            doubtful.append(value)
        else:
            kept.append(parameter)
    return _Parts(f"{scheme.lower()}://{place}{'?' * bool(kept)}{'&'.join(kept)}", credentials, doubtful)
