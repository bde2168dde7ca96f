"""Giving every conversation an id of its own, which stays the same when the log grows or is read again.

Stored labels and turns refer to these ids. So an id never depends on a row's number, a file's name, or anything that
comes after the conversation's first reply.
"""

from collections import Counter

from alphalaw.digest import digest
from alphalaw.logs.conversation import Conversation

HASH_LENGTH = 12


def make_ids_unique(conversations: list[Conversation]) -> None:
    """Complete the conversations' ids, in place.

    The first conversation with a given id keeps it. A conversation whose id is missing or already taken gets a hash of
    its opening, as in "3f9a0c41b7de" or "chat-7 3f9a0c41b7de". If that id is taken too, a count like " (2)" is added.
    """
    n_uses: Counter[str] = Counter()
    for conversation in conversations:
        if not conversation.id or n_uses[conversation.id]:
            conversation.id = f"{conversation.id} {_hash_opening(conversation)}".strip()
        n_uses[conversation.id] += 1
        if n_uses[conversation.id] > 1:
            conversation.id += f" ({n_uses[conversation.id]})"


def _hash_opening(conversation: Conversation) -> str:
    """Return a hash of the model, the start time and the messages up to the first reply to the user."""
    texts = []
    has_user_spoken = False
    for message in conversation.messages:
        texts.append(message.text)
        has_user_spoken = has_user_spoken or message.role == "user"
        if has_user_spoken and message.role == "assistant":
            break
    return digest(conversation.model, str(conversation.started_at), texts)[:HASH_LENGTH]
