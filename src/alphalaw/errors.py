"""The errors that alphalaw explains to its user instead of showing a traceback.

Every package raises these. The command line prints their messages, and chooses its exit status by their type.
"""

from collections.abc import Iterable
from difflib import get_close_matches

from alphalaw.redaction import redact

MIN_SIMILARITY = 0.5
"""How alike two names must be, from 0 to 1, for one to be suggested in place of the other."""


class AlphalawError(Exception):
    """Something went wrong, and the message says what and how to go on. It never holds a secret."""

    def __init__(self, message: str = "") -> None:
        super().__init__(redact(message))
        self.message_for_prefect: str | None = None
        """What Prefect is told in place of the message, if the message may quote a user's transcripts."""


class InputError(AlphalawError):
    """A file, option or setting cannot be used as given."""


class StorageError(AlphalawError):
    """The ledger or the results cannot be read or written, for instance on a full disk."""


class UnfinishedError(AlphalawError):
    """A study stopped with work left; running it again continues it."""

    def __init__(self, message: str, published: str | None = None) -> None:
        super().__init__(message)
        self.published = published
        """The study's name if its results so far were published, and otherwise None."""


class ContextExceededError(AlphalawError):
    """A transcript does not fit a model's context.

    A scan or a replay catches this error, and either shortens the transcript or records that it was too long.
    """


class CheckError(AlphalawError):
    """A quantity is outside the limits that `check` or a monitor was given."""


class InconclusiveError(AlphalawError):
    """A check found nothing wrong, but its data could not have ruled out a large change."""


def describe_unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Return the part of a message that says that a name is unknown, and what was probably meant.

    Args:
        kind: What the name should have been the name of, such as "condition".
        name: The name that the user gave.
        valid: The names that exist.

    Returns:
        Text such as "unknown key 'modles'; did you mean 'models'?". If no name is close, it lists them all.
    """
    choices = list(valid)
    nearest = get_close_matches(str(name).lower(), choices, n=1, cutoff=MIN_SIMILARITY)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return f"unknown {kind} '{name}'; {hint}"
