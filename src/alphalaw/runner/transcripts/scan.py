"""Resolving a scan: reading the log's files, and taking the conversations that the study does not have yet.

Each conversation is one problem. One that goes on after it was scanned gets a further problem for its new exchanges,
so nothing in the ledger is ever rewritten.
"""

from pathlib import Path

from alphalaw.errors import InputError
from alphalaw.logs.conversation import Conversation
from alphalaw.logs.read_conversations import read_conversations
from alphalaw.protocol.exchanges.logged import LoggedConversation
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import to_storable_text
from alphalaw.redaction import Redactor, current_redactor, map_texts
from alphalaw.runner.transcripts.continuations import find_arrivals
from alphalaw.runner.transcripts.resolved import ResolvedTranscripts
from alphalaw.store.ledger.database import Database
from alphalaw.study.transcripts import LOGGED
from alphalaw.tabular.files import find_files


class ResolvedScan(ResolvedTranscripts):
    """A scan with its conversations. Its one cell belongs to the labeller."""

    def _take_new_problems(self, stored: list[LoggedConversation], ledger: Database | None) -> str:
        """Add the log's new and continued conversations, and return the names of its files."""
        scan = self.study.scan
        assert scan, "only a scan is resolved here"
        if not scan.files and not stored:
            raise InputError("A scan needs transcripts. Give the path of a file, or a pattern such as logs/*.jsonl.")
        files = find_files(scan.files)
        log = read_conversations(files, columns=scan.columns, since=scan.since, until=scan.until)
        redactor = current_redactor()
        logged = [_as_logged(conversation, redactor) for conversation in log.conversations]
        # A large log is not kept in memory twice.
        log.conversations.clear()
        arrivals = find_arrivals(logged, stored)

        n_stored = len({conversation.id for conversation in stored})
        sample = self._sample(arrivals.new, n_stored)
        if not sample and not stored:
            raise InputError(" ".join(["There is no conversation to scan.", *log.notes]))
        for conversation in arrivals.continued:
            self._add_problem(f"{conversation.id} (up to message {len(conversation.messages)})", conversation)
        for conversation in sample:
            self._add_problem(conversation.id, conversation)

        self.notes += log.notes
        self.notes.append(_describe_intake(len(logged), sample, arrivals.continued))
        return ", ".join(Path(pattern).name for pattern in scan.files)

    def _conditions_of(self, conversation: LoggedConversation) -> list[str]:
        # A conversation with a single answer has nothing to label. It is stored all the same, for replays.
        return [LOGGED] if conversation.exchanges() else []


def _as_logged(conversation: Conversation, redactor: Redactor) -> LoggedConversation:
    """Return a conversation as a study stores it: without API keys, and without thinking, which the user never saw.

    `is_context` marks a message that the model did not write, such as a worked example.
    """
    messages: list[Message] = []
    for message in conversation.messages:
        details = {"model": message.model, "time": message.time, "is_context": message.is_context}
        stored = message.in_openai_shape() | {key: value for key, value in details.items() if value}
        messages.append(map_texts(stored, to_storable_text))
    # Few conversations hold a secret, and one search of the whole is far quicker than one of each text.
    if redactor.finds_secret(repr(messages)):
        messages = map_texts(messages, redactor.redact)
    started_at = conversation.started_at.isoformat() if conversation.started_at else ""
    return LoggedConversation(
        to_storable_text(conversation.id), messages, to_storable_text(conversation.model), started_at
    )


def _describe_intake(n_read: int, new: list[LoggedConversation], continued: list[LoggedConversation]) -> str:
    """Say how many conversations were read, and how much of that the scan takes."""
    counts = [f"Conversations read: {n_read:,}.", f"Newly taken: {len(new):,}."]
    if continued:
        counts.append(f"Gone on since they were scanned: {len(continued):,}.")
    n_exchanges = sum(len(conversation.exchanges()) for conversation in [*new, *continued])
    counts.append(f"New exchanges: {n_exchanges:,}.")
    n_without_exchange = sum(not conversation.exchanges() for conversation in new)
    if n_without_exchange:
        counts.append(f"Conversations with only one answer, and so nothing to label: {n_without_exchange:,}.")
    return " ".join(counts)
