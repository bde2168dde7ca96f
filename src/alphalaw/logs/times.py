"""Reading the times in a log, and the window of `--since` and `--until`. A time with no zone is taken as UTC."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from alphalaw.errors import InputError

TimeLike = str | date | None
# Matches "2027-01-05" in "eval-2027-01-05", and all of "2027-01-05 14:30:00.25+01:00".
ISO_TIME = re.compile(
    r"""
    \d{4}-\d\d-\d\d
    (?: [T ] \d\d:\d\d (?: :\d\d (?:[.,]\d+)? )?  # the time of day
        (?: \ ? (?: Z | [-+]\d\d (?: :?\d\d )? ) )?  # its zone
    )?
    """,
    re.VERBOSE,
)
UNIX_TIME = re.compile(r"(\d{10})(\d{3}|\d{6}|\d{9})?(\.\d+)?")
"""Seconds since 1970, or their thousandths, millionths or billionths."""
TIME_AGO = re.compile(r"(\d{1,4}) (hour|day|week)s? ago")
NAMED_DAYS = {"today": "0 days ago", "yesterday": "1 day ago"}
FORMS = "2027-01-05, 2027-01-05T14:30+01:00, today, yesterday, 7 days ago, 6 hours ago or now"


def read_time(text: str) -> datetime | None:
    """Return the time in a log's value, or None. A date such as 01/05/2027 is ambiguous, and is not read."""
    unix = UNIX_TIME.fullmatch(text)
    if unix:
        fraction = (unix[2] or "") + (unix[3] or "").lstrip(".")
        return datetime.fromtimestamp(float(f"{unix[1]}.{fraction}"), UTC)
    written = ISO_TIME.search(text)
    if not written:
        return None
    try:
        time = datetime.fromisoformat(re.sub(r" (?=[-+Z])", "", written[0]))
    except ValueError:
        return None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def resolve_time(setting: str, value: TimeLike, now: datetime) -> datetime | None:
    """Return the time that a user means. Days and weeks ago count back from the last midnight, in UTC."""
    if value is None:
        return None
    text = str(value).strip()
    words = NAMED_DAYS.get(text.lower(), text.lower())
    now = now.astimezone(UTC)
    if words == "now":
        return now.replace(microsecond=0)
    ago = TIME_AGO.fullmatch(words)
    if ago:
        start = now if ago[2] == "hour" else now.replace(hour=0, minute=0, second=0)
        return start.replace(microsecond=0) - timedelta(**{f"{ago[2]}s": int(ago[1])})
    time = read_time(text) if ISO_TIME.fullmatch(text) else None
    if time is None:
        raise InputError(f"{setting}: '{text}' is not a time; give one such as {FORMS}.")
    return time


def format_time(time: datetime) -> str:
    """Write a time in UTC as briefly as it can be: midnight is only its date."""
    return f"{time:%Y-%m-%dT%H:%M:%S}Z".replace("T00:00:00Z", "").replace(":00Z", "Z")


@dataclass(frozen=True)
class Window:
    """The times from `since` up to, but not including, `until`. An end that is None is open."""

    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise InputError(f"there is no time {self}: the end is not included, so it must be later than the start")

    @classmethod
    def parse(cls, since: TimeLike, until: TimeLike) -> "Window":
        """Build a window from what a user typed."""
        now = datetime.now(UTC)
        return cls(resolve_time("since", since, now), resolve_time("until", until, now))

    @property
    def is_everything(self) -> bool:
        """Whether both ends are open."""
        return self.since is None and self.until is None

    def __contains__(self, time: datetime) -> bool:
        return (self.since is None or self.since <= time) and (self.until is None or time < self.until)

    def overlaps(self, other: "Window") -> bool:
        """Return whether some time lies in both windows."""
        return not (self._ends_before(other) or other._ends_before(self))

    def _ends_before(self, other: "Window") -> bool:
        return bool(self.until and other.since and self.until <= other.since)

    def __str__(self) -> str:
        ends = {"from": self.since, "until": self.until}
        return " ".join(f"{word} {format_time(time)}" for word, time in ends.items() if time)
