"""The errors that alphalaw explains to its user instead of showing a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

from alphalaw.redaction import redact


class AlphalawError(Exception):
    """Something went wrong, and the message says what and how to go on. It never holds a secret."""

    def __init__(self, message: str = "") -> None:
        super().__init__(redact(message))


class InputError(AlphalawError):
    """A file, option or setting cannot be used as given."""


class StorageError(AlphalawError):
    """The ledger or the results cannot be read or written, for instance on a full disk."""


class UnfinishedError(AlphalawError):
    """A study stopped with work left; running it again continues it."""

    def __init__(self, message: str, published: str | None = None) -> None:
        super().__init__(message)
        self.published = published
        """The study's name, if its results so far were published."""


class CheckError(AlphalawError):
    """A monitored quantity is outside what was asked of it."""


class InconclusiveError(AlphalawError):
    """A check found nothing wrong, but its data could not have ruled out a large change."""


def describe_unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that a name is unknown, and what was probably meant."""
    choices = list(valid)
    nearest = get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return f"unknown {kind} '{name}'; {hint}"
