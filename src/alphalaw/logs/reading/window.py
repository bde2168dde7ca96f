"""Keeping the conversations of a log that began within a window of time."""

from dataclasses import dataclass
from datetime import datetime

from alphalaw.errors import InputError
from alphalaw.logs.options import TIME_COLUMNS
from alphalaw.logs.reading.entries import Entry
from alphalaw.logs.times import Window, format_time, read_time
from alphalaw.logs.values import RowValue, read_whole_number


@dataclass
class TimedConversation:
    """The entries of one conversation, with the time of its first turn."""

    start: datetime
    entries: list[Entry]


def keep_within(window: Window, entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Return the entries of the conversations whose first turn is in the window. Each is kept whole.

    A log of several days may ask one problem again and again. Each time is then kept as a trial of its own.
    """
    starts = []
    kept_conversations: list[TimedConversation] = []
    for of_problem in _group_by_problem(entries):
        conversations = _split_by_time(of_problem)
        starts += [conversation.start for conversation in conversations]
        inside = [conversation for conversation in conversations if conversation.start in window]
        if len(inside) > 1:
            _number_as_trials(inside)
        kept_conversations += inside

    if not kept_conversations:
        span = f"{format_time(min(starts))} to {format_time(max(starts))}"
        raise InputError(f"no conversation of the log began in the time {window}; they began from {span}")
    notes.append(
        f"Kept the {len(kept_conversations):,} of {len(starts):,} conversations that began in the time {window}."
    )
    kept_ids = {id(entry) for conversation in kept_conversations for entry in conversation.entries}
    return [entry for entry in entries if id(entry) in kept_ids]


def _group_by_problem(entries: list[Entry]) -> list[list[Entry]]:
    """Group the turns that only their times can tell apart. All the agents of a debate go into one group."""
    groups: dict[tuple[object, ...], list[Entry]] = {}
    for entry in entries:
        key = entry.conversation_id
        if entry.has("problem_id") and entry.text("agent"):
            key = tuple(entry.text(field) for field in ("dataset", "condition", "problem_id", "trial", "team"))
        groups.setdefault(key, []).append(entry)
    return [team for group in groups.values() for team in _split_into_teams(group)]


def _split_into_teams(entries: list[Entry]) -> list[list[Entry]]:
    """Split the entries by model if two models have an agent of the same name. Otherwise they are one team."""
    speakers = {(entry.text("model"), entry.text("agent")) for entry in entries}
    if len(speakers) == len({agent for _, agent in speakers}):
        return [entries]
    by_model: dict[str, list[Entry]] = {}
    for entry in entries:
        by_model.setdefault(entry.text("model"), []).append(entry)
    return list(by_model.values())


def _split_by_time(entries: list[Entry]) -> list[TimedConversation]:
    """Return one problem's conversations. A new one begins where the first round is logged again at a later time."""
    times = _times_of(entries)
    rounds = [_round_of(entry) for entry in entries]
    first_round = min(rounds)
    conversations: list[TimedConversation] = []
    opened_at: dict[tuple[str, ...], datetime] = {}
    for place in sorted(range(len(entries)), key=lambda place: (times[place], rounds[place])):
        entry = entries[place]
        time = times[place]
        # Each agent, and each option of a revision, has a row of its own in the first round. Those are no repeats.
        speaker = (entry.text("agent"), entry.text("option"))
        is_first_round = rounds[place] == first_round
        if not conversations or (is_first_round and opened_at.get(speaker, time) < time):
            conversations.append(TimedConversation(time, []))
            opened_at = {}
        if is_first_round:
            opened_at[speaker] = time
        conversations[-1].entries.append(entry)
    return conversations


def _round_of(entry: Entry) -> float:
    return entry.round if entry.has("round") else read_whole_number(entry.get("step")) or 0


def _times_of(entries: list[Entry]) -> list[datetime]:
    """Return each entry's time. One that has none takes that of the entry before it."""
    own_times = [_time_of(entry) for entry in entries]
    latest = next(filter(None, own_times), None)
    if latest is None:
        raise entries[0].row.error(
            "has no time, so it cannot be placed in the window. Name the column with --column time=NAME, "
            "or with --column time=filename if each file's name has its date"
        )
    times = []
    for time in own_times:
        latest = time or latest
        times.append(latest)
    return times


def _time_of(entry: Entry) -> datetime | None:
    """Read the column that the user named, or else a usual one, or else the time of the turn's first message."""
    if entry.has("time"):
        row_value = entry.get("time")
        time = read_time(row_value.text)
        if time is None and not row_value.is_missing:
            raise row_value.error("must be a time such as 2027-01-05T14:30Z, or seconds since 1970")
        return time
    # A column called `time` may hold a duration, so a guessed one counts only where it holds a time.
    for column in TIME_COLUMNS:
        time = read_time(entry.row.text(column))
        if time:
            entry.row_values["time"] = RowValue(entry.row, column, entry.row.get(column))
            return time
    messages = entry.transcript.messages if entry.transcript else []
    return next(filter(None, (read_time(message.time) for message in messages)), None)


def _number_as_trials(conversations: list[TimedConversation]) -> None:
    """Tell conversations about one problem apart, by adding the time at which each began to its trial."""
    for conversation in conversations:
        for entry in conversation.entries:
            trial = f"{entry.text('trial')} {conversation.start.isoformat()}".strip()
            entry.row_values["trial"] = entry.get("trial").with_value(trial)
