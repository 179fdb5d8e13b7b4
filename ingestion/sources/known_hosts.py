"""Checks an SSH server's key as OpenSSH does. paramiko reads no patterns, authorities or revoked keys."""

import base64
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import paramiko
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization

_LINE = re.compile(r"^[ \t]*(?:(@\S+)[ \t]+)?([^\s#]\S*)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
_CERTIFICATE = "-cert-v01@openssh.com"


class KnownHost(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def __init__(self, name: str, files: Sequence[Path]) -> None:
        """`name` is the host, or `[host]:port` for another port than 22."""
        self._name = name.lower()
        self._keys: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)  # kinds and keys, by their line's marker
        text = "\n".join(file.read_text(errors="replace") for file in files if file.is_file())
        for marker, patterns, kind, key in _LINE.findall(text):
            if self._is_named_by(patterns) or (marker and self._is_named_by(patterns, without_port=True)):
                self._keys[marker].add((kind, key))

    def expects(self, algorithm: str) -> bool:
        if algorithm.endswith(_CERTIFICATE):
            return bool(self._keys["@cert-authority"])
        return ("ssh-rsa" if algorithm.startswith("rsa-") else algorithm) in {kind for kind, _ in self._keys[""]}

    def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
        """paramiko calls it before it signs in."""
        shown, authority = (key.get_name(), key.get_base64()), self._authority_of(key.public_blob)
        if self._keys["@revoked"] & {shown, authority}:
            raise OSError("its key is marked as revoked in known_hosts")
        if shown in self._keys[""] or authority in self._keys["@cert-authority"]:
            return
        if self._keys[""]:
            raise OSError(
                "its key has changed from the one in known_hosts, so another machine may be answering; "
                f"have its owner confirm {key.fingerprint} before you trust it"
            )
        if self._keys["@cert-authority"]:
            raise OSError("it shows no valid certificate from the authority in known_hosts")
        raise OSError("its key is not in ~/.ssh/known_hosts; connect once with ssh, and check the fingerprint")

    @property
    def _host(self) -> str:
        return re.sub(r"^\[(.*)\]:\d+$", r"\1", self._name)

    def _is_named_by(self, patterns: str, *, without_port: bool = False) -> bool:
        name = self._host if without_port else self._name
        if patterns.startswith("|1|"):
            with suppress(ValueError, AssertionError):
                return bool(paramiko.HostKeys.hash_host(name, patterns) == patterns)
            return False
        matching = [
            each for each in patterns.lower().split(",") if fnmatchcase(name, each.lstrip("!").replace("[", "[[]"))
        ]
        return bool(matching) and not any(each.startswith("!") for each in matching)

    def _authority_of(self, blob: Any) -> tuple[str, ...]:
        """The key that signed it, if it is a certificate that is valid now and for this host."""
        if not blob:
            return ()
        with suppress(ValueError, InvalidSignature):
            written = blob.key_type.encode() + b" " + base64.b64encode(blob.key_blob)
            if isinstance(found := serialization.load_ssh_public_identity(written), serialization.SSHCertificate):
                found.verify_cert_signature()
                is_valid = found.valid_after <= time.time() < found.valid_before and not found.critical_options
                is_for_host = any(
                    fnmatchcase(self._host, each.decode().lower()) for each in found.valid_principals or [b"*"]
                )
                if is_valid and is_for_host and found.type is serialization.SSHCertificateType.HOST:
                    form = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
                    return tuple(found.signature_key().public_bytes(*form).decode().split())
        return ()
