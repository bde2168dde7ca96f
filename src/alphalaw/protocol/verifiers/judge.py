"""A model as the verifier."""

from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.messages import problem_values, user_turn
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
ATTEMPTS = 2


class Judge:
    def __init__(self, settings: ModelVerifier) -> None:
        self._settings = settings

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        values = case.columns | problem_values(case.problem, () if case.is_open else case.candidates)
        prompt = fill_template(
            self._settings.prompt, values | {"own_letter": case.own_letter, "own_text": case.own_text}
        )
        instruction = INSTRUCTIONS[self._settings.gives]
        messages = [user_turn(prompt, instruction.replace("letter", "answer") if case.is_open else instruction)]
        # A plain judge draws afresh at each step, even where the model has kept its answer.
        draw = 0 if case.holds_its_view else case.step - 1
        call_ids: list[str] = []
        is_cut_off = False
        for attempt in range(ATTEMPTS):
            request = Request(
                "verify", messages, sample_index=draw, attempt=attempt, needs_higher_limit=is_cut_off, agent=case.source
            )
            call_id, reply = await caller.call(request)
            call_ids.append(call_id)
            choice = choices(reply)[0]
            endorses, passes = self._read(choice, case)
            if (endorses, passes) != (None, None):
                return Verdict(endorses, passes, choice.conclusion, tuple(call_ids))
            is_cut_off = choice.is_truncated
        raise NotApplicable("the judge gave no verdict")

    def _read(self, choice: Choice, case: Case) -> tuple[int | str | None, bool | None]:
        if self._settings.gives == "candidate":
            return read_open_answer(choice) if case.is_open else read_option(choice, case.candidates), None
        return None, read_pass_fail(choice)
