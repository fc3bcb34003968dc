"""The exceptions that mlkit raises. Each says what was found, where, and what to do."""


class Error(Exception):
    """The base of them all. An attribute that does not apply to a fault is `None`."""

    file: str | None = None
    line: int | None = None
    """Counted from 1, as an editor does."""
    row: int | None = None
    """As the message counts it: from 1 in a table."""
    column: str | None = None
    shard: str | None = None
    offset: int | None = None
    """The byte in the shard."""
    sample: str | None = None


class DataError(Error, ValueError):
    """The input is malformed, or cannot be learned from."""


class SettingError(Error, ValueError):
    """A setting is out of range, or a saved state does not fit the settings."""


class ModelError(Error, ValueError):
    """A model is damaged, too new, or of the wrong kind."""


class FileError(Error, OSError):
    """Reading or writing failed."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder does not exist."""


class InternalError(Error, RuntimeError):
    """mlkit has a bug."""
