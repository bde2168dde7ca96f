"""The `logprobs` elicitation: the model gives one letter, and its belief is the letters' token probabilities."""

from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.elicitations.base import Elicitation, RenderPrompt, list_letters
from alphalaw.protocol.reading.logprobs import read_logprobs
from alphalaw.protocol.replies import Choice, Json
from alphalaw.study.belief import Belief


class TokenProbabilities(Elicitation):
    """Asks for a single letter, and for the probabilities of the tokens that could have stood in its place."""

    name = "logprobs"
    label = "token probabilities"
    how_the_model_answers = "with probabilities read from the tokens"
    remedy = "use --elicitation stated, or turn its thinking off"
    uses_logprobs = True
    reply_kind = "logprobs"
    guessed_reply_tokens = 2

    def write_instruction(self, render: RenderPrompt, candidates: Sequence[str], *, allows_long_answer: bool) -> str:
        """Return the study's `logprobs` prompt."""
        return render("logprobs", letters=list_letters(candidates))

    def request_parameters(self, n_candidates: int, *, top_logprobs: int, accepts_schema: bool) -> Json:
        """Return the parameters that make a provider list the likeliest tokens."""
        return {"logprobs": True, "top_logprobs": top_logprobs}

    def read_choice(self, choice: Choice, candidates: Sequence[str], *, allows_long_answer: bool) -> Belief:
        """Return the letters' probabilities at the token where the answer stands."""
        return read_logprobs(choice, len(candidates))

    def text_for_conversation(self, choice: Choice, belief: Belief) -> str:
        """Return the likeliest letter, so that the next turn does not depend on which token was sampled."""
        if not belief.probabilities:
            return choice.conclusion  # The reply's text after any <think> block.
        return LETTERS[belief.probabilities.index(max(belief.probabilities))]

    def example_reply(self, n_candidates: int) -> str:
        """Return the first letter."""
        return "A"
