"""The formats that Quoth reads, and the one door to their readers."""

import importlib
import re
import unicodedata
from dataclasses import replace
from pathlib import PurePath

from core.documents import Kind, Parsed
from core.errors import EmptiedError, QuothError, UnreadableError, first_line
from ingestion.readers.context import Context, Reader
from ingestion.readers.credentials import holds_credentials, without_private_keys
from ingestion.readers.marks import TERMINAL_CODE
from ingestion.readers.withheld import holds_more

# Each module of this package named here has a `read` function. It is imported when first needed.
EXTENSIONS_BY_MODULE = {
    "asciidoc": (".adoc", ".asciidoc"),
    "code": (
        *(".bash", ".bat", ".c", ".cc", ".cfg", ".cjs", ".conf", ".cpp", ".cs", ".css", ".dart", ".ex", ".go"),
        *(".gradle", ".graphql", ".h", ".hpp", ".hs", ".ini", ".java", ".jl", ".js", ".jsx", ".kt", ".lua", ".mjs"),
        *(".php", ".pl", ".properties", ".proto", ".ps1", ".py", ".pyi", ".r", ".rb", ".rs", ".scala", ".scss"),
        *(".sh", ".sql", ".svelte", ".swift", ".tf", ".toml", ".ts", ".tsx", ".vue", ".yaml", ".yml", ".zsh"),
    ),
    "docx": (".docx",),
    "eml": (".eml",),
    "emlx": (".emlx",),
    "epub": (".epub",),
    "html": (".htm", ".html", ".xhtml"),
    "delimited": (".csv", ".tsv"),
    "image": (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"),
    "markdown": (".markdown", ".md", ".mdx"),
    "mbox": (".mbox",),
    "msg": (".msg",),
    "notebook": (".ipynb",),
    "ods": (".ods",),
    "office": (".doc", ".odp", ".odt", ".ppt", ".rtf"),
    "org": (".org",),
    "pdf": (".pdf",),
    "records": (".json", ".jsonl", ".ndjson"),
    "pptx": (".pptx",),
    "rst": (".rst",),
    "subtitles": (".ass", ".srt", ".ssa", ".vtt"),
    "tex": (".tex",),
    "text": (".log", ".text", ".txt"),
    "xls": (".xls",),
    "xlsx": (".xlsm", ".xlsx"),
    "xml": (".xml",),
    "zip": (".zip",),
}
_MODULES = {extension: module for module, group in EXTENSIONS_BY_MODULE.items() for extension in group}
_PLAIN_MODULES = {"asciidoc", "code", "delimited", "html", "markdown", "org", "records", "rst", "tex", "text", "xml"}
_PLAIN_MODULES |= {"mbox"}

# Controls, soft hyphens, zero-width spaces, stray byte order marks, lone surrogates and non-characters.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ud800-\udfff\ufffe\uffff]")
_TERMINAL_CODE = re.compile(TERMINAL_CODE)
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_FIXED_SPACE = re.compile("[\xa0\u2007\u202f]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


def is_supported(name: str) -> bool:
    return _extension(name) in _MODULES


def read(name: str, data: bytes, context: Context) -> Parsed:
    """The file's blocks. Whatever goes wrong is an UnreadableError, whose message does not name the file."""
    if not is_supported(name):
        raise UnreadableError("Quoth does not read this format. Save it as PDF, DOCX, XLSX or text.")
    # Text can be emptied on purpose. Any other file without text is a broken one.
    no_text = EmptiedError if _MODULES[_extension(name)] in _PLAIN_MODULES else UnreadableError
    if not data:
        raise no_text("The file is empty. If it should not be, copy or download it again.")
    reader: Reader = importlib.import_module(f"{__package__}.{_MODULES[_extension(name)]}").read
    context = (
        replace(context, warnings=[]) if context.depth else replace(context, warnings=[], unpacked=[], withheld=[])
    )
    try:
        parsed = reader(data, context)
        parsed = _normalized(replace(parsed, warnings=[*parsed.warnings, *context.warnings]))
        # Such a file gets here only if it was asked for by name.
        parsed = parsed if holds_credentials(name, data) else without_private_keys(parsed)
        if holds_more(_extension(name), data, parsed.warnings):
            context.withheld.append(name)
    except UnreadableError:
        raise
    except QuothError as error:
        raise UnreadableError(str(error)) from error
    except MemoryError as error:
        raise UnreadableError("It is too large for the memory. Split it into smaller files.") from error
    except Exception as error:
        raise UnreadableError(
            f"It could not be read ({first_line(error)}). Open it in its own program and save a new copy."
        ) from error
    if not parsed.blocks:
        raise no_text("No text was found in it. If it is a scan, scan it again more sharply.")
    return replace(parsed, withheld=bool(context.withheld))


def _extension(name: str) -> str:
    """Apple Mail exports a mailbox as a folder "Inbox.mbox", whose mail is in a file "mbox"."""
    path = PurePath(name)
    return ".mbox" if path.name == "mbox" else path.suffix.lower()


def _normalized(parsed: Parsed) -> Parsed:
    blocks = []
    for block in parsed.blocks:
        text = _clean(block.text)
        if block.kind in (Kind.COLUMNS, Kind.ROW):
            # The spaces around an empty first or last cell are part of its separator.
            is_blank = not text.strip(" |")
        else:
            text = text.rstrip().lstrip("\n" if block.kind is Kind.CODE else None)
            is_blank = not text
        if block.place.part and (part := _clean(block.place.part)) != block.place.part:
            block = replace(block, place=replace(block.place, part=part))
        if not is_blank:
            blocks.append(block if text == block.text else replace(block, text=text))
    fields = {_clean(key): [_clean(value) for value in values] for key, values in parsed.fields.items()}
    return Parsed(blocks, " ".join(_clean(parsed.title).split()), fields, list(map(_clean, parsed.warnings)))


def _clean(text: str) -> str:
    text = _LINE_BREAK.sub("\n", _INVISIBLE.sub("", _TERMINAL_CODE.sub("", text)))
    if text.isascii():
        return text
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", _FIXED_SPACE.sub(" ", text))
