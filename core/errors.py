"""Errors that a user can mend. Each message is one line: the cause, then the remedy."""


class QuothError(Exception):
    """Something failed for a reason outside Quoth."""


class UsageError(QuothError):
    """The call itself is wrong: an empty question, an unknown setting."""


class UnreadableError(QuothError):
    """One file cannot be read. The other files go on."""


class EmptiedError(UnreadableError):
    """A file was read without fault and says nothing, so what it said before no longer holds."""


class UnreachableError(UnreadableError):
    """A file could not be fetched. That says nothing of the file, so the next sync tries again."""


class LeftOutError(UnreadableError):
    """Fetching showed that a listed file is one to leave out. The message, if it has one, completes "Left out, …"."""


class GoneError(LeftOutError):
    """The source says that it has no such file. That counts only while it answers for others."""


class ModelError(QuothError):
    """A model cannot be fetched or loaded."""


class LLMError(QuothError):
    """The LLM's server did not give an answer."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300].rstrip(". ") if lines else type(error).__name__


def cannot_open(error: OSError) -> str:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "It does not exist, so nothing was changed. Check the path; `quoth remove` forgets it."
    return f"It cannot be opened ({error.strerror}). Check its permissions, and close what is using it."
