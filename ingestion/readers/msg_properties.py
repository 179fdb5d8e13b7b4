"""The properties of an Outlook item, which MS-OXMSG keeps as streams of a compound file."""

import codecs
import locale
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import olefile

from ingestion.readers.context import Context
from ingestion.readers.decoding import decode

_LOCALE, _CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FF1, 0x3FFD, 0x3FDE
_FIRST_NAMED = 0x8000
_CHARSETS = {20866: "koi8-r", 21866: "koi8-u", 50220: "iso2022_jp", 51932: "euc_jp", 54936: "gb18030", 65001: "utf-8"}
_CHARSETS |= {28590 + part: f"iso8859-{part}" for part in range(2, 16)}
# The code page that Windows has for a language or a region, where that is not 1252.
_WINDOWS = {
    "cp1250": "bs cs hr hu pl ro sk sl sq",
    "cp1251": "be bg kk mk ru uk",
    "cp1253": "el",
    "cp1254": "az tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp936": "zh_CN zh_SG",
    "cp949": "ko",
    "cp950": "zh_HK zh_MO zh_TW",
}


class Item:
    """A message, or one of its recipients or attachments."""

    def __init__(self, file: olefile.OleFileIO, path: tuple[str, ...] = (), parent: "Item | None" = None) -> None:
        self._file, self._path = file, path
        header = 32 if not path else 24 if path[-1].startswith("__substg") else 8
        table = self._stream("__properties_version1.0")[header:]
        self._fixed: dict[int, int] = {
            tag: value for _, tag, value in struct.iter_unpack("<HH4xq", table[: len(table) // 16 * 16])
        }
        self._names: dict[int, int] = parent._names if parent else self._named_properties()
        self.encoding: str | None = self._encoding() or (parent.encoding if parent else None)

    def text(self, tag: int) -> str:
        if wide := self.binary(tag, "001F"):
            return wide.decode("utf-16-le", "replace").strip("\0")
        return self.decoded(self.binary(tag, "001E").strip(b"\0"), self.encoding)

    def binary(self, tag: int, kind: str = "0102") -> bytes:
        return self._stream(f"__substg1.0_{self._id(tag):04X}{kind}")

    def number(self, tag: int) -> int:
        return self._fixed.get(self._id(tag), 0) & 0xFFFFFFFF

    def moment(self, tag: int) -> datetime | None:
        ticks = self._fixed.get(self._id(tag), 0)
        with suppress(OverflowError):
            moment = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
            return moment if 1601 < moment.year < 4500 else None  # Outlook writes 4501 for "none"
        return None

    def children(self, prefix: str) -> Iterator["Item"]:
        depth = len(self._path)
        for *above, name in self._file.listdir(streams=False, storages=True):
            if len(above) == depth and tuple(above) == self._path and name.startswith(prefix):
                yield Item(self._file, (*self._path, name), self)

    @property
    def internet_encoding(self) -> str | None:
        return _codec(self.number(_INTERNET_CODE_PAGE))

    @staticmethod
    def decoded(data: bytes, encoding: str | None) -> str:
        with suppress(UnicodeError):
            if encoding or data.isascii():
                return data.decode(encoding or "ascii")
        return decode(data, Context(encodings=("cp1252", *_WINDOWS)))

    def _encoding(self) -> str | None:
        region = locale.windows_locale.get(self.number(_LOCALE), "")
        usual = (page for page, names in _WINDOWS.items() if {region, region[:2]} & set(names.split()))
        return _codec(self.number(_CODE_PAGE)) or next(usual, None)

    def _id(self, tag: int) -> int:
        return self._names.get(tag, 0) if tag >= _FIRST_NAMED else tag

    def _named_properties(self) -> dict[int, int]:
        """Each file numbers for itself the properties of appointments, contacts and tasks."""
        entries = self._stream("__nameid_version1.0", "__substg1.0_00030102")
        return {name: _FIRST_NAMED + at for name, kind, at in struct.iter_unpack("<IHH", entries) if not kind & 1}

    def _stream(self, *names: str) -> bytes:
        path = [*self._path, *names]
        return bytes(self._file.openstream(path).read()) if self._file.exists(path) else b""


def _codec(code_page: int) -> str | None:
    with suppress(LookupError):
        return codecs.lookup(_CHARSETS.get(code_page, f"cp{code_page}")).name
    return None
