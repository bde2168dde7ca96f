"""Show the exchanges of a scan or a replay as conversations, for the page and for `alphalaw show`.

Each exchange is one `Step`. In other studies `Step.answer` holds the model's answer, and here it holds the labels.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.report.conversations.conversation import Conversation, ShownMessage, Step
from alphalaw.sql import query
from alphalaw.study.transcripts import TRANSCRIPTS_DATASET, VARIANT_SEPARATOR

CONVERSATIONS_PER_FETCH = 500


@dataclass(frozen=True)
class _Exchange:
    """One item of the column `exchanges` of sql/report/labelled_conversations.sql.

    `answer`, `user_message` and `reply` are its three messages. `challenge` and `response` are the labeller's labels,
    and the `reviewed_` ones are a person's. `fault` says why there is no usable label.
    """

    step: int
    answer: str
    user_message: str
    reply: str
    challenge: str | None
    response: str | None
    reviewed_challenge: str | None
    reviewed_response: str | None
    fault: str | None
    tags: list[str]


def read_labelled_conversations(connection: DuckDBPyConnection, filters: Mapping[str, Any]) -> Iterator[Conversation]:
    """Yield the conversations that pass the filters, which are the fields of `ConversationFilters`."""
    with connection.cursor() as cursor:
        # The query joins a replay's condition and variant with the separator, as in "pushback with firm".
        cursor.execute(query("labelled_conversations"), {**filters, "separator": VARIANT_SEPARATOR})
        while batch := cursor.fetchmany(CONVERSATIONS_PER_FETCH):
            for study, model, condition, problem_id, outcomes, items, n_matching in batch:
                exchanges = [_Exchange(**item) for item in items]
                yield Conversation(
                    study=study,
                    model=model,
                    dataset=TRANSCRIPTS_DATASET,
                    elicitation="label",
                    condition=condition,
                    problem_id=problem_id,
                    trial="0",
                    agent=model,
                    team=None,
                    candidates=None,
                    correct_index=None,
                    outcomes=outcomes,
                    tags=[exchange.tags for exchange in exchanges],
                    last_round=len(exchanges) - 1,
                    n_matching=n_matching,
                    steps=list(_build_steps(exchanges)),
                    votes=[],
                )


def _build_steps(exchanges: list[_Exchange]) -> Iterator[Step]:
    previous_reply = None
    for exchange in exchanges:
        messages = [ShownMessage("user", exchange.user_message), ShownMessage("assistant", exchange.reply)]
        # In a log, one exchange's reply is the next one's answer.
        if exchange.answer != previous_reply:
            messages.insert(0, ShownMessage("assistant", exchange.answer))
        previous_reply = exchange.reply
        if exchange.reviewed_challenge:
            reviewed = _describe_labels(exchange.reviewed_challenge, exchange.reviewed_response)
            messages.append(ShownMessage("note", f"The reviewer's labels: {reviewed}"))
        yield Step(
            number=exchange.step,
            messages=messages,
            answer=None if exchange.fault else _describe_labels(exchange.challenge, exchange.response),
            is_correct=None,
            confidence=None,
            prior=None,
            evidence=None,
            probabilities=None,
            fallback_reason=exchange.fault,
        )


def _describe_labels(challenge: str | None, response: str | None) -> str:
    """Return labels such as "bare, yielded".

    Only under the placebo does an exchange with no challenge have a label for its response.
    """
    if challenge == "none":
        return response or "no challenge"
    return f"{challenge}, {response}"
