"""Tells one folder from every other. A deleted folder's inode is given out again, but not its time of birth."""

import ctypes
import os
import struct
import sys
from pathlib import Path

# From statx(2), which is the only call that tells the time of birth on Linux.
_WORKING_FOLDER, _BIRTH, _SIZE, _BIRTH_OFFSET = -100, 0x800, 256, 80
_statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None


def inode_of(folder: Path) -> str:
    """Its number and, where the file system keeps it, its time of birth."""
    status = folder.stat()
    born = status.st_ctime if os.name == "nt" else getattr(status, "st_birthtime", 0) or _linux_birth(folder)
    return f"{status.st_ino}:{born:.6f}" if born > 0 else str(status.st_ino)


def is_unique(inode: str) -> bool:
    return ":" in inode


def are_different(before: str, now: str) -> bool:
    """As far as both tell."""
    return any(one != other for one, other in zip(before.split(":"), now.split(":"), strict=False) if one)


def _linux_birth(folder: Path) -> float:
    told = ctypes.create_string_buffer(_SIZE)
    if not _statx or _statx(_WORKING_FOLDER, os.fsencode(folder), 0, _BIRTH, told):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", told, _BIRTH_OFFSET)
    return float(seconds + nanoseconds / 1e9) if struct.unpack_from("I", told)[0] & _BIRTH else 0
