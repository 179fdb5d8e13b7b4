"""Keeps passwords and keys out of messages."""

import re
from urllib.parse import unquote


def public_address(address: str) -> str:
    """Without its user, password and query."""
    return re.sub(r"://.*@", "://", address).partition("?")[0]


def without_secrets_of(address: str, message: str) -> str:
    """For a library's message, which may quote any part of the address that it was given."""
    password, query = re.search(r"://[^:]*:(.+)@", address), address.partition("?")[2]
    for secret in filter(None, (password and password[1], query)):
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return message
