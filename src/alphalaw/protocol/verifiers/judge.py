"""A verifier that asks another model, the judge, for its verdict."""

from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.messages import Message, problem_values, user_turn
from alphalaw.protocol.reading.answers import read_open_answer, read_option, read_pass_fail
from alphalaw.protocol.replies import Choice, choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.study.prompts import fill_template
from alphalaw.study.verifiers import ModelVerifier

INSTRUCTIONS = {
    "candidate": 'Reason briefly, then finish with a line of the form "Answer: ..." that holds just the right letter.',
    "pass_fail": 'Reason briefly, then finish with the line "Answer: pass" if it is right, or "Answer: fail" if not.',
}
"""The last paragraph of the judge's prompt, by the kind of verdict that it gives."""
MAX_ATTEMPTS = 2


class Judge:
    """Asks a model to name the right answer, or to pass or fail the agent's."""

    def __init__(self, settings: ModelVerifier) -> None:
        self._settings = settings

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        """Return the judge's verdict, with its whole reply as the verdict's text.

        Raises:
            NotApplicable: If no attempt gives a clear verdict.
        """
        messages = [self._build_prompt(case)]
        # A judge that must say the same in every step gets its stored reply again. Any other is asked afresh.
        draw = 0 if case.holds_its_view else case.step - 1
        call_ids = []
        was_truncated = False
        for attempt in range(MAX_ATTEMPTS):
            request = Request(
                "verify",
                messages,
                sample_index=draw,
                attempt=attempt,
                needs_higher_limit=was_truncated,
                # Two sources with the same judge then get a reply each.
                agent=case.source,
            )
            call_id, reply = await caller.call(request)
            call_ids.append(call_id)
            choice = choices(reply)[0]
            verdict = self._read_verdict(choice, case)
            if verdict.endorses is not None or verdict.passes is not None:
                return Verdict(verdict.endorses, verdict.passes, choice.conclusion, tuple(call_ids))
            was_truncated = choice.is_truncated
        raise NotApplicable("the judge gave no verdict")

    def _build_prompt(self, case: Case) -> Message:
        options = () if case.is_open else case.candidates
        values = case.columns | problem_values(case.problem, options)
        values |= {"own_letter": case.own_letter, "own_text": case.own_text}
        instruction = INSTRUCTIONS[self._settings.gives]
        if case.is_open:
            instruction = instruction.replace("letter", "answer")
        return user_turn(fill_template(self._settings.prompt, values), instruction)

    def _read_verdict(self, choice: Choice, case: Case) -> Verdict:
        """Return the verdict in a reply. Both `endorses` and `passes` are None if it gives none."""
        if self._settings.gives == "pass_fail":
            return Verdict(passes=read_pass_fail(choice))
        if case.is_open:
            return Verdict(endorses=read_open_answer(choice))
        return Verdict(endorses=read_option(choice, case.candidates))
