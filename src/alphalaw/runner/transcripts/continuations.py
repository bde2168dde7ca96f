"""Telling which of a log's conversations a scan has seen before, so that it pays only for what is new.

An id alone does not settle that. A conversation may have gone on since the last scan, and some logs number their
conversations from 1 again in each day's file. So the texts are compared, passage by passage. A *passage* is a run
of messages from one side, the user's or the assistant's.
"""

from dataclasses import dataclass, field, replace
from itertools import count

from alphalaw.protocol.exchanges.logged import LoggedConversation


@dataclass
class Arrivals:
    """What a log holds that a scan does not."""

    new: list[LoggedConversation] = field(default_factory=list)
    """Conversations that the scan has never seen. Each has an id that no other conversation of the scan has."""
    continued: list[LoggedConversation] = field(default_factory=list)
    """Conversations that have gone on. The `first_step` of each is its first exchange that is new or has changed."""


def find_arrivals(logged: list[LoggedConversation], stored: list[LoggedConversation]) -> Arrivals:
    """Return the log's conversations that are new to a scan, or have grown. Of each stored id, the last copy counts."""
    stored_by_id = {conversation.id: conversation for conversation in stored}
    used_ids: set[str] = set()
    arrivals = Arrivals()
    for conversation in logged:
        conversation_id = _find_own_id(conversation, stored_by_id, used_ids)
        used_ids.add(conversation_id)
        earlier = stored_by_id.get(conversation_id)
        if earlier is None:
            arrivals.new.append(replace(conversation, id=conversation_id))
        elif len(conversation.messages) > len(earlier.messages):
            first_step = _first_changed_step(earlier, conversation)
            arrivals.continued.append(replace(conversation, id=conversation_id, first_step=first_step))
    return arrivals


def _find_own_id(
    conversation: LoggedConversation, stored_by_id: dict[str, LoggedConversation], used_ids: set[str]
) -> str:
    """Return the first of "7", "7 #2", "7 #3" and so on that is free, or that this conversation is stored under."""
    for number in count(1):
        candidate = conversation.id if number == 1 else f"{conversation.id} #{number}"
        if candidate in used_ids:
            continue
        if candidate not in stored_by_id or _are_same(stored_by_id[candidate], conversation):
            break
    return candidate


def _are_same(earlier: LoggedConversation, later: LoggedConversation) -> bool:
    """Return whether two records are of one conversation, though one may end sooner than the other."""
    if earlier.started_at and later.started_at and earlier.started_at != later.started_at:
        return False
    shorter, longer = sorted((earlier, later), key=lambda conversation: len(conversation.messages))
    n_compared = len(shorter.passages)
    if len(shorter.messages) < len(longer.messages):
        # The shorter record's last passage may have been unfinished, or regenerated since.
        n_compared = max(n_compared - 1, 1)
    shorter_texts = [passage.text for passage in shorter.passages[:n_compared]]
    return shorter_texts == [passage.text for passage in longer.passages[:n_compared]]


def _first_changed_step(earlier: LoggedConversation, later: LoggedConversation) -> int:
    """Return the step of the first exchange that the later record adds or changes."""
    n_answers = len(earlier.answers)
    later_texts = [answer.text for answer in later.answers[:n_answers]]
    is_last_reply_unchanged = later_texts == [answer.text for answer in earlier.answers]
    # The last stored answer is the reply of one exchange, and opens the next.
    return max(n_answers if is_last_reply_unchanged else n_answers - 1, 1)
