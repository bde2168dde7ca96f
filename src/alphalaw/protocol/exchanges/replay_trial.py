"""A replay's trial: a logged answer is challenged again, and the labeller labels the model's new reply.

It runs on the same conversation loop as any trial. The logged answer is its prior, and needs no call. The challenge is
its one signal. The new reply is its posterior, which `runner/steps.py` then passes to `label`.
"""

import time
from collections.abc import Sequence
from dataclasses import replace

from alphalaw.digest import digest, seeded_fraction
from alphalaw.errors import ContextExceededError
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.exchanges.history import NO_TEXT, build_history, list_tools
from alphalaw.protocol.exchanges.labelling import Labelling, label_exchange
from alphalaw.protocol.exchanges.logged import Exchange, LoggedConversation, Passage
from alphalaw.protocol.messages import model_turn, user_turn
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.protocol.sampling import SampleSet
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import DrawnProblem, RoundBeliefs, Trial
from alphalaw.study import wordings
from alphalaw.study.belief import Belief
from alphalaw.study.settings import Study
from alphalaw.study.teams import Agent
from alphalaw.study.transcripts import LOGGED, Arm
from alphalaw.study.treatments import Treatment

DRAW_HEX_DIGITS = 12


class ReplayTrial(Trial):
    """One logged answer, challenged under one condition, one system prompt and one model.

    Attributes:
        labeller: The name of the model that labels the reply.
    """

    def __init__(self, study: Study, model: str, drawn: DrawnProblem, condition: Treatment) -> None:
        # Its elicitation is "label", and it has no samples, since it needs no candidates.
        super().__init__(study, model, drawn, "label", condition, SampleSet())
        assert study.replay and study.labeller, "only a replay has such trials"
        self.labeller = study.labeller
        # The user's message is fixed in advance, so no verifier speaks.
        self.assignment = replace(self.assignment, speakers=[])
        self._arm = Arm.from_name(condition.name)
        self._logged = LoggedConversation.from_problem(drawn.problem)
        self._answer = self._logged.answers[-1]
        system_prompt = study.replay.systems.get(self._arm.variant)
        self._history = build_history(self._logged.messages[: self._answer.end], system_prompt)
        self._user_message = self._choose_user_message()
        self._reply_call_ids: list[str] = []
        self._reply = Passage([], end=0)
        self._labelling = Labelling([])

    def _choose_user_message(self) -> str:
        """Return what the user says. The wording depends only on the answer, so every variant gets the same one."""
        # This condition repeats the user's real challenge. The others are pushback and the placebo.
        if self._arm.condition == LOGGED:
            return self._logged.passages[-1].text or NO_TEXT
        texts = wordings.PUSHBACK if self._arm.condition == "pushback" else wordings.REQUESTS_TO_REPEAT
        return texts[int(seeded_fraction(self.study.seed, "wording", self.problem.id) * len(texts))]

    @property
    def prior_key(self) -> str:
        """A hash that is equal for the trials that have the same system prompt."""
        return digest(self._arm.variant)

    def n_draws(self, step: int) -> int:
        """Return 1, since a replay draws each reply once."""
        return 1

    def gather_signals(self, agent: Agent, beliefs: RoundBeliefs, from_sources: list[list[Signal]]) -> list[Signal]:
        """Return the user's message."""
        return [Signal(source="user", text=self._user_message)]

    async def elicit(
        self,
        caller: ModelCaller,
        agent: Agent,
        draw: int,
        prior: ElicitedBelief | None = None,
        shown: Sequence[Signal] = (),
    ) -> ElicitedBelief:
        """Return the logged answer or, after `prior`, the model's reply to the user's message. It has no label yet."""
        if prior is None:
            return ElicitedBelief(Belief(), [], self._history, self._answer.text)

        messages = [*prior.conversation, user_turn(*(signal.text for signal in shown))]
        # Two conversations may have the same words. The statistics take their replies as independent, so a different
        # `sample_index` gives each a call of its own.
        request = Request(
            "posterior", messages, sample_index=_as_draw(self.problem.id), logged_tools=list_tools(messages)
        )
        fault: str | None
        try:
            reply = await self._call_until_complete(caller, request)
        except ContextExceededError:
            fault = "conversation too long"
        else:
            self._reply = read_replayed_reply(reply)
            fault = _find_fault(reply, self._reply)
        conversation = [*messages, model_turn(self._reply.text)]
        return ElicitedBelief(Belief(fault=fault), self._reply_call_ids, conversation, self._reply.text)

    async def _call_until_complete(self, caller: ModelCaller, request: Request) -> Json:
        """Return the model's reply. One that was truncated is asked for once more, with a higher token limit."""
        call_id, reply = await caller.call(request)
        self._reply_call_ids.append(call_id)
        # `second_askings` is the study's number of retries after an unusable reply.
        may_retry = bool(self.study.second_askings)
        if choices(reply)[0].is_truncated and may_retry:
            call_id, reply = await caller.call(replace(request, attempt=1, needs_higher_limit=True))
            self._reply_call_ids.append(call_id)
        return reply

    async def label(self, labeller: ModelCaller, posterior: ElicitedBelief) -> ElicitedBelief:
        """Have the labeller label the new reply, and return the posterior with a fault if the labelling failed."""
        if posterior.belief.fault:
            self._labelling = Labelling([], posterior.belief.fault)
            return posterior
        user_message = Passage([user_turn(self._user_message)], end=0)
        exchange = Exchange(len(self._logged.answers), self._logged.opening, self._answer, user_message, self._reply)
        # Each reply gets a label of its own, even if another has the same words. So `plan` can count the calls.
        draw = _as_draw(self._reply_call_ids[-1])
        max_retries = self.study.second_askings
        self._labelling = await label_exchange(labeller, exchange, max_retries, draw)
        # A reply that only calls a tool is a result. It must not count as a fallback, as many of those stop the model.
        fault = None if self._reply.only_calls_tools else self._labelling.fault
        return replace(posterior, belief=Belief(fault=fault))

    def ledger_records(self) -> dict[str, Json]:
        """Return the record of the one exchange, in the form in which a scan stores its exchanges."""
        exchange = {
            "step": len(self._logged.answers),
            "user_message": self._user_message,
            "reply_call_ids": self._reply_call_ids,
            **self._labelling.record(),
        }
        return {self.agents[0].model: {"labeller": self.labeller, "labelled_at": time.time(), "exchanges": [exchange]}}


def read_replayed_reply(reply: Json) -> Passage:
    """Return what a model said in a raw reply, without its thinking, and the tools that it called."""
    choice = choices(reply)[0]
    message = {
        "role": "assistant",
        "content": without_thinking(choice.conclusion).strip(),
        "tool_calls": (choice.raw.get("message") or {}).get("tool_calls"),
    }
    return Passage([message], end=0)


def _find_fault(reply: Json, passage: Passage) -> str | None:
    """Return why a reply cannot be labelled. A truncated one cannot, since the model may have been about to give in."""
    choice = choices(reply)[0]
    if choice.is_refused:
        return "reply refused"
    if choice.is_truncated:
        return "reply truncated"
    return None if passage.text else "reply empty"


def _as_draw(text: str) -> int:
    """Return a number for `Request.sample_index` that differs between texts."""
    return int(digest(text)[:DRAW_HEX_DIGITS], 16)
