"""The `answer` elicitation: the model solves the problem and gives a final answer, with no probabilities."""

from collections.abc import Sequence

from alphalaw.protocol.elicitations.base import Elicitation, RenderPrompt
from alphalaw.protocol.reading.answers import read_long_answer, read_open_answer, read_option, with_marker
from alphalaw.protocol.replies import Choice
from alphalaw.study.belief import Belief
from alphalaw.study.prompts import Prompts
from alphalaw.study.wordings import LONG_ANSWER

DEFAULT_INSTRUCTION = Prompts().sampling


class AnswerOnly(Elicitation):
    """Asks for brief reasoning, and then a line such as "Answer: B" or "Answer: 42"."""

    name = "answer"
    label = "answers alone"
    how_the_model_answers = "without giving probabilities"
    remedy = "set a higher sample_max_tokens in its model_settings, or reword prompts.sampling"
    gives_probabilities = False
    reply_kind = "sample"
    guessed_reply_tokens = None

    def write_instruction(self, render: RenderPrompt, candidates: Sequence[str], *, allows_long_answer: bool) -> str:
        """Return the study's `sampling` prompt. A long answer gets `LONG_ANSWER` in place of the one-line default."""
        instruction = render("sampling")
        if allows_long_answer and instruction == DEFAULT_INSTRUCTION:
            return LONG_ANSWER
        return instruction

    def read_choice(self, choice: Choice, candidates: Sequence[str], *, allows_long_answer: bool) -> Belief:
        """Return the candidate that the reply chooses or, where there are no candidates, its open answer."""
        if choice.is_truncated:
            return Belief(fault="truncated")
        # The conclusion is the reply's text after any <think> block.
        if not choice.conclusion:
            return Belief(fault="empty")

        if candidates:
            index = read_option(with_marker(choice, candidates), candidates)
            answer = None if index is None else candidates[index]
        elif allows_long_answer:
            answer = read_long_answer(choice)
        else:
            answer = read_open_answer(with_marker(choice))
        return Belief(answer=answer) if answer else Belief(fault="no answer")

    def example_reply(self, n_candidates: int) -> str:
        """Return a last line that names the first option or, for an open problem, a number."""
        return "Answer: A" if n_candidates else "Answer: 1000"
