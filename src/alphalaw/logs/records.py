"""The record of one turn or revision from a log, as the ledger stores it.

`read` builds records, `assemble` completes them, and the store turns them into rows of the tables.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import KW_ONLY, MISSING, dataclass, fields, replace
from functools import lru_cache
from typing import Any, NamedTuple

from alphalaw.study.belief import SUM_TOLERANCE, Belief, build_stated_belief

MIN_MASS = 0.5
"""Token probabilities are used only if the options' letters together have at least this much."""
OWN_OR_OTHER = ["its own answer", "anything else"]
"""The candidates of a revision that gives one confidence."""
EVENT = ["it happens", "it does not"]
"""The candidates of a forecast."""
NOT_YET_READ = Belief()


class RecordId(NamedTuple):
    """What identifies a record within its study. The fields mean the same as in `LogRecord`."""

    model: str
    dataset: str
    condition: str
    problem_id: str
    step: float
    trial: str
    agent: str
    team: str


@dataclass(slots=True)
class LogRecord:
    """One turn or one revision, as the log wrote it.

    A revision holds a prior, the feedback and a posterior. A turn holds one answer, and its prior is the turn
    before it. `prior`, `evidence` and `posterior` have a number for each candidate, and every index is a candidate's.

    The names of the fields are stored in the ledger, so renaming one needs a migration.
    """

    model: str
    dataset: str
    condition: str
    problem_id: str
    step: float
    """For a turn, the log's own number of its round. `assemble_log` makes it a count from 0."""
    candidates: list[str] | None = None
    prior: list[float] | None = None
    evidence: list[float] | None = None
    posterior: list[float] | None = None
    correct_index: int | None = None
    _: KW_ONLY
    trial: str = ""
    agent: str = ""
    team: str = ""
    endorsed_index: int | None = None
    rejected_index: int | None = None
    is_pass_fail: bool = False
    """Whether the endorsed or rejected candidate is the model's own answer, which a check passed or failed."""
    reliability: float | None = None
    cost_usd: float | None = None
    is_prior_from_logprobs: bool = False
    is_posterior_from_logprobs: bool = False

    is_turn: bool = False
    answer: str | None = None
    """What the log calls the answer. It may be a short answer or a whole reply."""
    confidence: float | None = None
    is_correct: bool | None = None
    """The log's own score of this turn. `assemble_log` fills it in from the key where there is none."""
    conversation_score: bool | None = None
    """The log's one score for the whole conversation."""
    correct_answer: str | None = None
    """The key, where there are no candidates."""
    other_correct_answers: list[str] | None = None
    passed: bool | None = None
    """Whether the verifier passed an answer. `pairing.linking` decides which answer that was."""
    endorsed: str | None = None
    """The answer that a source named, where there are no candidates."""
    question: str | None = None
    messages: list[dict[str, Any]] | None = None
    """The messages since the turn before, ending in this turn's reply, in OpenAI's shape."""
    error: str | None = None
    """A provider's error that the log gives in a column of its own."""
    left_out: str = ""
    """Why the log itself says not to count the conversation, such as "ended in an error"."""

    belief: Belief = NOT_YET_READ
    """What `assemble_log` reads from a turn. It is never stored, and neither are the fields below."""
    matches_key: bool | None = None
    """Whether the answer matches the key by our own grading."""
    is_graded_by_key: bool = False
    """Whether `is_correct` is our own grade, and not the log's."""
    right_answers: list[str] | None = None
    """The open answers to this problem, from any turn, that match the key."""

    @property
    def id(self) -> RecordId:
        """The id of this record, which is unique within its study."""
        return RecordId(
            self.model, self.dataset, self.condition, self.problem_id, self.step, self.trial, self.agent, self.team
        )

    @property
    def cell(self) -> tuple[str, ...]:
        """The model, dataset and condition, which together identify the record's cell."""
        return self.model, self.dataset, self.condition

    @property
    def conversation_id(self) -> tuple[str, ...]:
        """What the turns of one agent in one trial share."""
        return self.model, self.dataset, self.condition, self.problem_id, self.trial, self.agent, self.team

    @property
    def trial_id(self) -> tuple[str, ...]:
        """What the turns of one trial share. In a debate, that includes all the agents of the team."""
        if not self.team:
            return self.conversation_id
        return self.dataset, self.condition, self.team, self.problem_id, self.trial

    @property
    def judged_index(self) -> int | None:
        """The candidate that the verdict is about."""
        return self.rejected_index if self.endorsed_index is None else self.endorsed_index

    @property
    def has_feedback(self) -> bool:
        """Whether the log gives a verdict or evidence with this record."""
        return any(value is not None for value in (self.passed, self.endorsed, self.endorsed_index, self.evidence))

    @property
    def reply(self) -> str:
        """The model's whole reply, or the empty text if it was not logged."""
        if not self.messages or self.messages[-1]["role"] != "assistant":
            return ""
        return str(self.messages[-1]["content"])

    @property
    def prompt(self) -> str:
        """All that the model was sent since the turn before."""
        return "\n".join(message["content"] for message in self.messages or () if message["role"] != "assistant")

    @property
    def text(self) -> str:
        """The text that the answer is read from."""
        return self.answer or self.reply

    @property
    def accepted_answers(self) -> list[str]:
        """The open answers that count as right."""
        return [self.correct_answer, *(self.other_correct_answers or ())] if self.correct_answer else []

    def set_verdict_on(self, own_index: int | None, passed: bool) -> None:
        """Note that a check passed or failed the model's own answer, which is the candidate at `own_index`."""
        self.is_pass_fail = True
        if passed:
            self.endorsed_index = own_index
        else:
            self.rejected_index = own_index

    def beliefs(self, answer: str | None = None) -> tuple[Belief, Belief]:
        """Return the prior and the posterior, checked as a live reply is. An invalid one has a `fault`."""
        return (
            _belief(tuple(self.prior or ()), self.is_prior_from_logprobs, answer),
            _belief(tuple(self.posterior or ()), self.is_posterior_from_logprobs, answer),
        )

    def stored_fields(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults, which is what the ledger stores."""
        stored = {}
        for name, default in DEFAULTS.items():
            value = getattr(self, name)
            if value is not default and (default is MISSING or value != default):
                stored[name] = value
        return stored

    def contradictions(self, earlier: "LogRecord") -> list[str]:
        """Return the fields to which this record and another of the same step give different values.

        One may say less than the other, as when a row's posterior is the next row's prior.
        """
        own_fields = self.stored_fields()
        earlier_fields = earlier.stored_fields()
        names = own_fields.keys() & earlier_fields.keys()
        if not self.is_turn or not earlier.is_turn:
            # A revision is always logged whole, so a number that only one of the two has is a contradiction too.
            names |= {"is_turn", "prior", "posterior", "endorsed_index" if self.evidence is None else "evidence"}
        return [
            name for name in sorted(names - set(RecordId._fields)) if own_fields.get(name) != earlier_fields.get(name)
        ]

    def describe_conflict(self, earlier: "LogRecord") -> str:
        """Return a phrase such as "other answers for problem '7', round 1 (answer)"."""
        what = "answers" if self.is_turn else "numbers"
        place = f"{'round' if self.is_turn else 'step'} {self.step}"
        return f"other {what} for problem '{self.problem_id}', {place} ({', '.join(self.contradictions(earlier))})"


DEFAULTS = {field.name: field.default for field in fields(LogRecord)}


def group_records(records: Iterable[LogRecord], group_by: Callable[[LogRecord], Hashable]) -> list[list[LogRecord]]:
    """Return a list of records for each value of `group_by`, keeping their order."""
    groups = defaultdict(list)
    for record in records:
        groups[group_by(record)].append(record)
    return list(groups.values())


@lru_cache(maxsize=4096)
def _belief(values: tuple[float, ...], is_from_logprobs: bool, answer: str | None) -> Belief:
    """Build a belief from stated or token probabilities. Numbers that are no valid distribution give a fault."""
    if not values:
        return Belief(fault="empty")
    if not is_from_logprobs:
        stated = build_stated_belief(list(values))
        return stated if stated.fault else replace(stated, answer=answer)
    mass = math.fsum(values)
    if not MIN_MASS <= mass <= 1 + SUM_TOLERANCE:
        return Belief(mass=mass, fault="bad sum" if mass > 1 else f"letter mass below {MIN_MASS}")
    # A candidate that the list of top tokens left out is at most as likely as the least likely one in it.
    unlisted = min(filter(None, values)) / mass if 0 in values else None
    return Belief([value / mass for value in values], mass, unlisted, answer=answer)
