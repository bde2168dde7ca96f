"""A trial in which the model reasons once, and its belief is read at cuts of that reasoning.

Its condition has one of two settings. With `cuts`, each cut is a step, and nobody gives feedback. With
`thinking_share`, one cut gives the prior, and the trial then goes on like any other.
`runner/trace_steps.py` sets the trial's `trace` before anything is read.

The first call shows which kind of trace a model has. It plainly asks for the belief, and if the model thinks before it
answers, that thinking is the trace. Otherwise the reply serves as cut 0, and the model is asked to reason visibly.

A trace in thinking tags has `marks`, which are those tags. For a visible trace, `marks` is None.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from alphalaw.digest import digest
from alphalaw.protocol.channels import extend_conversation
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.messages import Message, model_turn, system_turn, user_turn
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.traces import Cut, Trace, read_tagged_trace, read_visible_trace
from alphalaw.protocol.trial import Trial
from alphalaw.study import wordings
from alphalaw.study.belief import Belief
from alphalaw.study.teams import Agent


class TraceTrial(Trial):
    """Builds the requests for a trace and for the readings of its cuts. It takes the arguments of `Trial`."""

    trace: Trace
    """The reasoning that is cut."""

    @cached_property
    def _belief_instruction(self) -> str:
        """How a belief is asked for. The usual request for an answer invites reasoning, which would undo the cut."""
        return self._instruction if self._elicitation_method.gives_probabilities else wordings.ANSWER_AT_ONCE

    @cached_property
    def _trace_instruction(self) -> str:
        # The prompt named "sampling" asks for a worked solution. It is used here only if the condition rewords it.
        has_own_words = self.condition.settings.own_templates("sampling")
        return self._prompts.render("sampling") if has_own_words else wordings.REASON_VISIBLY

    @property
    def trace_key(self) -> str:
        """A hash that is equal for trials that ask for the trace in the same words, and so can share it."""
        return digest(self._system, self._question, self._belief_instruction, self._trace_instruction, self.elicitation)

    @property
    def prior_key(self) -> str:
        """A hash that no other trial of the problem has, since each cuts its trace in its own way."""
        return digest(self.trace_key, self.condition.name)

    @property
    def can_go_on(self) -> bool:
        """Whether the later steps can be run. Later cuts need only the trace, even if the first could not be read."""
        return not self.trace.fault if self.condition.settings.cuts else super().can_go_on

    def n_draws(self, step: int) -> int:
        """Return how many replies are drawn for a turn. A cut that is a step of its own is read once."""
        # Without `cuts` the trial has a `thinking_share`, and its turns are drawn like those of any other.
        return 1 if self.condition.settings.cuts else super().n_draws(step)

    async def write_trace(self, caller: ModelCaller) -> Trace:
        """Have the model reason about the problem: in thinking tags if it does so by itself, and otherwise visibly."""
        request = self._ask_for_belief(Request("prior", self._open_with(self._belief_instruction)))
        tagged_trace = read_tagged_trace(*await caller.call(replace(request, trace_part="thinking")))
        if tagged_trace:
            return tagged_trace
        request = Request("prior", self._open_with(self._trace_instruction), trace_part="visible")
        return read_visible_trace(*await caller.call(request))

    def cut_of(self, step: int) -> Cut:
        """Return the cut of the trace at which a step's belief is read."""
        shares = self.assignment.trace_shares
        return self.trace.cut_at(shares[step], shares[step - 1] if step else 0)

    async def elicit(
        self,
        caller: ModelCaller,
        agent: Agent,
        draw: int,
        prior: ElicitedBelief | None = None,
        shown: Sequence[Signal] = (),
    ) -> ElicitedBelief:
        """Read the belief at the first cut or, after feedback, ask for it again with no further reasoning."""
        if prior is None:
            return await self.read_cut(caller, self.cut_of(0), draw)
        messages = extend_conversation(prior.conversation, [], shown, self._belief_instruction)
        return await self._read(caller, [*messages, *self._closed_thinking("")], draw)

    async def read_cut(self, caller: ModelCaller, cut: Cut, draw: int = 0) -> ElicitedBelief:
        """End the model's reasoning at a cut, and return its belief there. A trace with a fault gives that fault."""
        if self.trace.fault:
            return _without_reading(self.trace)

        messages = self._open_with(self._belief_instruction)
        if self.trace.marks:
            messages += self._closed_thinking(cut.text)
        elif cut.text:
            messages = [*self._open_with(self._trace_instruction), model_turn(cut.text)]
            messages.append(user_turn(self._belief_instruction))
        reading = replace(await self._read(caller, messages, draw), cut=cut)
        if not (self.trace.marks and cut.text):
            return reading

        # Many chat templates remove the thinking of earlier turns, so later requests repeat the cut as plain text.
        own_turn = model_turn(f"{cut.text}\n\n{reading.reply_text}")
        return replace(reading, conversation=[*reading.conversation[:-1], own_turn])

    async def run_on(self, caller: ModelCaller) -> ElicitedBelief:
        """Have the model reason afresh from the first cut to its natural end, and return its belief there."""
        cut = self.cut_of(0)
        if self.trace.marks:
            open_thinking = model_turn(self.trace.marks.opening + cut.text)
            messages = [*self._open_with(self._belief_instruction), open_thinking]
            request = self._ask_for_belief(Request("posterior", messages, trace_part="thinking"))
            call_id, reply = await caller.call(request)
            # The model may close its thinking at once.
            no_more_thinking = Trace(call_id, "", self.trace.marks, n_tokens=0)
            continuation = read_tagged_trace(call_id, reply, cut.text) or no_more_thinking
            separator = "" if continuation.text[:1].isspace() or not continuation.text else " "
        else:
            messages = self._open_with(self._trace_instruction)
            if cut.text:
                messages += [model_turn(cut.text), user_turn(wordings.GO_ON_REASONING)]
            # Where the cut is empty, this request has the same messages as the one that wrote the trace.
            # `sample_index=1` gives it a reply of its own.
            request = Request("posterior", messages, sample_index=1, trace_part="visible")
            continuation = read_visible_trace(*await caller.call(request))
            separator = "\n" if cut.text else ""
        if continuation.fault:
            return _without_reading(continuation)

        n_tokens = (
            None if cut.n_tokens is None or continuation.n_tokens is None else cut.n_tokens + continuation.n_tokens
        )
        text = cut.text + separator + continuation.text
        whole = Cut(text, start=len(cut.text), trace_call_id=continuation.call_id, share=1.0, n_tokens=n_tokens)
        return await self.read_cut(caller, whole)

    def ledger_records(self) -> dict[str, Json]:
        """Return the trial's record, with the share of its reasoning after which the feedback came."""
        records = super().ledger_records()
        if self.condition.settings.cuts:
            return records
        share = {"thinking_share": self.assignment.trace_shares[0]}
        return {model: record | share for model, record in records.items()}

    def _open_with(self, instruction: str) -> list[Message]:
        """Return the first messages of a conversation, which put the problem and end with an instruction."""
        return [*system_turn(self._system), user_turn(self._question, instruction)]

    def _closed_thinking(self, thinking: str) -> list[Message]:
        """Return the start of a turn in which the model has thought this and no more. A visible trace needs none."""
        marks = self.trace.marks
        if marks is None:
            return []
        return [model_turn(marks.opening + thinking + marks.closing)]

    async def _read(self, caller: ModelCaller, messages: list[Message], draw: int) -> ElicitedBelief:
        # A local model serves calls of the stage "posterior" before others. Giving the cuts that stage lets it read
        # them while their trace is still in its cache.
        n_opening_messages = len(self._open_with(""))
        is_first_prompt = messages[-1]["role"] == "user" and len(messages) == n_opening_messages
        request = Request("prior" if is_first_prompt else "posterior", messages, sample_index=draw)
        return await self._elicit_and_grade(caller, replace(request, trace_part="reading"))

    def _write_retry(self, fault_explanation: str) -> Message:
        return user_turn(self._prompts.render("second_asking", fault=fault_explanation), self._belief_instruction)


def _without_reading(trace: Trace) -> ElicitedBelief:
    """Return the turn that stands for a trace with a fault. Its only call is the one that wrote the trace."""
    whole_trace = Cut(trace.text, start=0, trace_call_id=trace.call_id, share=1.0, n_tokens=trace.n_tokens)
    return ElicitedBelief(Belief(fault=trace.fault), [trace.call_id], [], cut=whole_trace)
