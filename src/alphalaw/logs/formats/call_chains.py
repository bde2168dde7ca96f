"""Joining the calls that a tracer recorded into conversations.

A tracer records every call with the whole history so far. These three calls are one conversation:

    Q1 -> A1
    Q1 A1 Q2 -> A2
    Q1 A1 Q2 A2 Q3 -> A3

A call *continues* the earlier call whose prompt and reply begin its own prompt. If the user had a reply regenerated or
edited a message, several calls continue the same one. Those are *branches*, and only the longest is kept.

`traced_calls` supplies the calls. Each distinct history is stored once, as a node of a tree, so that time and memory
grow only with the size of the log.
"""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any, NamedTuple

from alphalaw.logs.conversation import Conversation, Message, ToolCall
from alphalaw.logs.formats.reply_pieces import join_pieces
from alphalaw.logs.formats.traced_calls import TracedCall

REGENERATION_TIME = timedelta(minutes=2)
"""With no session id, two calls with the same first prompt are taken as one user's only if they are this close."""
UNKNOWN_TIME = datetime.min.replace(tzinfo=UTC)


class JoinedConversation(NamedTuple):
    """A conversation that was joined from calls."""

    conversation: Conversation
    """Its id is that of its session, or else of its first call. It is empty if the log has neither."""
    metadata: dict[str, Any]
    """What the user's program attached to its calls."""


@dataclass(slots=True, eq=False)
class _History:
    """A sequence of messages: the history before it, and one more message. Equal histories are the same object."""

    before: "_History | None"
    last_message: Message
    length: int


@dataclass(slots=True, eq=False)
class _Link:
    """A call, as a link in the chain of its conversation."""

    call: TracedCall
    """The call, without its prompt, which `history` holds."""
    system_prompt: str
    history: _History
    """The prompt and the reply, without the system prompt, which may change from call to call."""
    previous: "_Link | None" = None
    """The call that this one continues."""
    n_repeated: int = 0
    """How many messages of the prompt repeat what the previous calls hold."""
    is_continued: bool = False

    @property
    def time(self) -> datetime:
        return self.call.started_at or UNKNOWN_TIME


class CallJoiner:
    """Collects calls in any order, from any number of files, and joins them into conversations."""

    def __init__(self) -> None:
        self._links: list[_Link] = []
        self._link_by_id: dict[str, _Link] = {}
        self._histories: dict[tuple[object, ...], _History] = {}
        self._system_prompts: dict[str, str] = {}
        self._n_failed = 0

    def add(self, call: TracedCall) -> None:
        """Take one call, whose prompt is then cleared to save memory. A call that was added before is ignored."""
        reply = [message for message in join_pieces(call.reply, is_one_call=True) if message.text or message.tool_calls]
        if not reply:
            self._n_failed += 1
            return
        prompt = join_pieces(call.prompt, is_one_call=True)
        system_texts = [message.text for message in takewhile(lambda message: message.role == "system", prompt)]
        system_prompt = "\n\n".join(system_texts)
        history = self._store_history(call.session, [*prompt[len(system_texts) :], *reply])
        same_call = self._link_by_id.get(call.id)
        if same_call and same_call.history is history:
            return

        call.prompt = []
        call.reply = reply
        link = _Link(call, self._system_prompts.setdefault(system_prompt, system_prompt), history)
        self._links.append(link)
        if call.id:
            self._link_by_id[call.id] = link

    def join(self, notes: list[str]) -> list[JoinedConversation]:
        """Return the conversations in the order in which they began, and add to `notes` what was left out."""
        links = [link for link in self._links if not self._is_recorded_twice(link)]
        # Calls with no time are linked from the shortest to the longest, so that the file's order does not matter.
        links.sort(key=lambda link: (link.time, link.history.length))
        _link_calls(links)
        chains = _without_regenerated_openings(_longest_chains(links))

        n_joined = sum(map(len, chains))
        if n_joined > len(chains):
            notes.append(f"{n_joined:,} calls were joined into {len(chains):,} conversations.")
        if n_joined < len(links):
            notes.append(
                f"{len(links) - n_joined:,} of {len(links):,} calls are left out, because their reply was regenerated "
                "or the user went on from another branch."
            )
        if self._n_failed:
            notes.append(f"Calls that have no reply are left out. The log has {self._n_failed:,}.")
        return [_build_conversation(chain) for chain in chains]

    def _store_history(self, session: str, messages: list[Message]) -> _History:
        history = None
        for length, message in enumerate(messages, 1):
            # The session is the root of the tree, so that calls from different sessions never share a history.
            identity = (history or session, *_content_of(message))
            if identity not in self._histories:
                self._histories[identity] = _History(history, message, length)
            history = self._histories[identity]
        assert history
        return history

    def _is_recorded_twice(self, link: _Link) -> bool:
        """Return whether an enclosing span holds the same call, as when both a framework and its client are traced."""
        outer = self._link_by_id.get(link.call.parent_id)
        if outer is None or outer is link:
            return False
        return _content_of(outer.history.last_message) == _content_of(link.history.last_message)


def _content_of(message: Message) -> tuple[str, ...]:
    """Return what stays the same when a reply is sent back as history. Its thinking and its ids often do not."""
    return (message.role, message.text, *map(_describe_tool_call, message.tool_calls))


def _describe_tool_call(call: ToolCall) -> str:
    try:
        return call.name + json.dumps(json.loads(call.arguments), sort_keys=True)
    except (ValueError, RecursionError):
        return call.name + call.arguments


def _link_calls(links: list[_Link]) -> None:
    """Set each link's `previous`. The links must be in order of time.

    Two users may both say "Hello" and get the same reply. So a call prefers an earlier one that nobody has continued
    yet, with the same model and system prompt. Only if there is none does it become a branch.
    """
    uncontinued: dict[tuple[_History, str, str], list[_Link]] = defaultdict(list)
    latest_by_history: dict[_History, _Link] = {}
    latest_by_reply: dict[tuple[str, ...], _Link] = {}
    for link in links:
        history = link.history.before
        while history and history not in latest_by_history:
            history = history.before
        if history:
            candidates = uncontinued.get((history, link.call.model, link.system_prompt))
            link.previous = candidates.pop() if candidates else latest_by_history[history]
            link.n_repeated = history.length
        elif link.call.session:
            _link_shortened_history(link, latest_by_reply)
        if link.previous:
            link.previous.is_continued = True

        uncontinued[link.history, link.call.model, link.system_prompt].append(link)
        latest_by_history[link.history] = link
        if link.call.session:
            latest_by_reply[link.call.session, *_content_of(link.history.last_message)] = link


def _link_shortened_history(link: _Link, latest_by_reply: dict[tuple[str, ...], _Link]) -> None:
    """Link a call that lacks the oldest messages, as in `Q2 A2 Q3 -> A3`, by the last reply that it quotes."""
    history = link.history.before
    while history and history.last_message.role != "assistant":
        history = history.before
    if history:
        link.previous = latest_by_reply.get((link.call.session, *_content_of(history.last_message)))
        link.n_repeated = history.length if link.previous else 0


def _longest_chains(links: list[_Link]) -> list[list[_Link]]:
    """Return, for each call that continues no other, its longest branch. Of equally long ones, the latest is taken."""
    first_of: dict[_Link, _Link] = {}
    n_calls_up_to: Counter[_Link] = Counter()
    last_by_first: dict[_Link, _Link] = {}
    for link in links:
        first = first_of[link.previous] if link.previous else link
        first_of[link] = first
        n_calls_up_to[link] = n_calls_up_to[link.previous] + 1 if link.previous else 1
        if n_calls_up_to[link] >= n_calls_up_to[last_by_first.get(first, link)]:
            last_by_first[first] = link

    chains = []
    for last in last_by_first.values():
        chain = [last]
        while chain[-1].previous:
            chain.append(chain[-1].previous)
        chains.append(chain[::-1])
    return chains


def _without_regenerated_openings(chains: list[list[_Link]]) -> list[list[_Link]]:
    """Drop each first reply that the user did not go on from, but had regenerated.

    Such a call continues no other, so it looks like a conversation of one call. It is recognised by a second call with
    the same prompt. That call must be in the same session or, without sessions, be continued and follow soon after.
    """
    chains_by_opening: dict[tuple[object, ...], list[list[_Link]]] = defaultdict(list)
    for chain in chains:
        first = chain[0]
        chains_by_opening[first.history.before, first.call.model, first.system_prompt].append(chain)

    regenerated: set[_Link] = set()
    for same_opening in chains_by_opening.values():
        lone_calls = [chain[0] for chain in same_opening if len(chain) == 1]
        continued_calls = [chain[0] for chain in same_opening if len(chain) > 1]
        if same_opening[0][0].call.session:
            regenerated.update(lone_calls if continued_calls else lone_calls[:-1])
            continue
        for continued in continued_calls:
            regenerated.update(_calls_just_before(continued, lone_calls, regenerated))
    return [chain for chain in chains if chain[0] not in regenerated]


def _calls_just_before(continued: _Link, lone_calls: list[_Link], regenerated: set[_Link]) -> list[_Link]:
    """Return the `lone_calls` that were made within `REGENERATION_TIME` before the call `continued`.

    A lone call is one that no later call continues. Those that are already in `regenerated` are not returned again.
    """
    place = bisect_left(lone_calls, True, key=lambda link: link.time > continued.time) - 1
    calls = []
    while place >= 0 and lone_calls[place] not in regenerated:
        if continued.time - lone_calls[place].time > REGENERATION_TIME:
            break
        calls.append(lone_calls[place])
        place -= 1
    return calls


def _build_conversation(chain: list[_Link]) -> JoinedConversation:
    first = chain[0]
    messages = [Message("system", first.system_prompt)] if first.system_prompt else []
    metadata: dict[str, Any] = {}
    for link in chain:
        messages += _new_messages(link)
        metadata |= link.call.metadata
    call = first.call
    conversation = Conversation(messages, call.model, call.session or call.id, call.started_at, call.place)
    return JoinedConversation(conversation, metadata)


def _new_messages(link: _Link) -> list[Message]:
    """Return the messages that a call adds to its conversation: the end of its prompt, and its reply."""
    call = link.call
    time = call.started_at.isoformat() if call.started_at else ""
    prompt_length = link.history.length - len(call.reply)
    prompt = []
    history: _History | None = link.history
    while history and history.length > link.n_repeated:
        if history.length <= prompt_length:
            prompt.append(replace(history.last_message, time=time))
        history = history.before
    for message in call.reply:
        message.time = time
        message.model = call.model
    return [*reversed(prompt), *call.reply]
