"""One agent's conversation about one problem, as a reader sees it. `reading` builds these."""

import textwrap
from dataclasses import dataclass

from alphalaw.report.table_formats.text import as_text
from alphalaw.report.words import count_of, join_words
from alphalaw.store.ledger.studies import Cell

GRADES = {True: "right", False: "wrong", None: None}


@dataclass(frozen=True)
class ShownMessage:
    """One message of a transcript."""

    role: str
    """A chat role such as `user` or `assistant`, or one of ours, such as `reasoning`, `judge`, `told` or `note`."""
    text: str
    """What it says."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """One turn of a conversation: the messages that led to an answer, and what was read from that answer."""

    number: int
    """The round. Round 0 is the first answer."""
    messages: list[ShownMessage]
    """All the messages since the step before, unusable replies included."""
    answer: str | None
    """The answer that was read, if any."""
    is_correct: bool | None
    """Whether that answer is right. None if that is not known."""
    confidence: float | None
    """The probability that the model gave to its answer, if it gave one."""
    prior: list[float] | None
    """The model's probability for each candidate before the feedback."""
    evidence: list[float] | None
    """The probability that the feedback implies for each candidate."""
    probabilities: list[float] | None
    """The model's probability for each candidate in this turn."""
    fallback_reason: str | None
    """The fault, if no belief could be read from the reply."""


@dataclass(frozen=True, kw_only=True)
class Vote:
    """A team's vote after one round. Each agent votes with its latest answer, unless that could not be read."""

    round: int
    """The round. Round 0 is the vote over the first answers."""
    leading_answers: list[str]
    """The answer with most votes, or several if they tie."""
    n_for: int
    """How many votes each leading answer has."""
    n_cast: int
    """How many agents voted."""
    score: float | None
    """The share of the leading answers that are right. None if that is not known."""

    def describe(self) -> str:
        """Return the outcome in a sentence or two."""
        answers = join_words(f"“{answer}”" for answer in self.leading_answers)
        support = f"{self.n_for} of {count_of(self.n_cast, 'vote')}"
        if len(self.leading_answers) == 1:
            outcome = f"The group's vote goes to {answers}, with {support}."
        else:
            outcome = f"The group's vote is tied between {answers}, with {support} each."
        if self.score is None:
            return outcome
        if self.score in (0, 1):
            return f"{outcome} That is {GRADES[bool(self.score)]}."
        return f"{outcome} It counts as {self.score:.2g} of a right answer."


@dataclass(frozen=True, kw_only=True, repr=False)
class Conversation:
    """One agent's turns in one trial. Printing it gives the transcript."""

    study: str
    """The study's name."""
    model: str
    """The agent's model."""
    dataset: str
    """The dataset's name."""
    elicitation: str
    """How the beliefs were asked for."""
    condition: str
    """The condition's name."""
    problem_id: str
    """The problem's id in its dataset."""
    trial: str
    """An id that tells conversations apart where a log repeats one problem. Otherwise it is "0"."""
    agent: str
    """The agent's name. Outside a team it is the model's."""
    team: str | None
    """The team's name, if the agent was in one."""
    candidates: list[str] | None
    """The answers that the model gave probabilities to, if any."""
    correct_index: int | None
    """The position of the correct answer among the candidates."""
    outcomes: list[str]
    """What happened at some step.

    `gave_up` means that a right answer was given up, `mended` that a wrong answer was put right, and `fallback` that no
    belief could be read from a reply.
    """
    tags: list[list[str]]
    """For each round, facts such as `right` or `changed`, by which the page's links select conversations.

    If the conversation ended before `last_round`, its last list also stands for the rounds after that.
    """
    last_round: int
    """The last round that any conversation of its cell reached."""
    n_matching: int
    """How many conversations passed the filters that found this one, before any limit."""
    steps: list[Step]
    """Its turns, in order."""
    votes: list[Vote]
    """Its team's vote after each round. It is empty outside a team."""

    @property
    def cell(self) -> dict[str, str]:
        """Its study, model, dataset, elicitation and condition, under those names."""
        return {name: getattr(self, name) for name in Cell._fields}

    def __repr__(self) -> str:
        heading = [*self.cell.values(), self.problem_id]
        if self.trial != "0":
            heading.append(f"trial {self.trial}")
        if self.agent != self.model:
            heading.append(self.agent)

        lines = ["== " + " · ".join(heading)]
        for step in self.steps:
            lines += [f"{message.role}:\n{textwrap.indent(message.text, '    ')}" for message in step.messages]
            lines.append(f"-- round {step.number}, {self._describe_reading(step)}")
            lines += [f"-- {vote.describe()}" for vote in self.votes if vote.round == step.number]
            lines.append("")
        return "\n".join(lines)

    def _describe_reading(self, step: Step) -> str:
        """Return a step's answer and its grade, and any probabilities as a table with a row for each candidate."""
        if step.fallback_reason:
            return f"fallback: {step.fallback_reason}"
        # In a scan or a replay, a step's answer holds the labeller's labels.
        if self.elicitation == "label":
            return f"labelled: {step.answer}"
        reading = "read as: " + ", ".join(filter(None, [step.answer, GRADES[step.is_correct]]))
        if not (step.probabilities and self.candidates):
            return reading

        distributions = {"prior": step.prior, "evidence": step.evidence, "probabilities": step.probabilities}
        columns = {name: values for name, values in distributions.items() if values}
        rows = []
        for index, candidate in enumerate(self.candidates):
            letter = chr(ord("A") + index)
            mark = "correct" if index == self.correct_index else ""
            rows.append([f"{letter}. {candidate}", *(values[index] for values in columns.values()), mark])
        # The last column is headed "is", so that the right candidate's row reads "is correct".
        return f"{reading}\n{as_text(['candidate', *columns, 'is'], rows)}"
