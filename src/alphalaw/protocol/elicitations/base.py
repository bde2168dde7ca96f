"""The interface that every elicitation implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import Literal, Protocol

from alphalaw.protocol.replies import Choice, Json, choices
from alphalaw.study.belief import Belief
from alphalaw.study.settings import AnyElicitationName, ElicitationName

ReplyKind = Literal["sample", "stated", "logprobs"]
"""Each model has three token limits: for a worked solution, for a few written numbers, and for a single letter."""


class RenderPrompt(Protocol):
    """A function that returns one of the trial's prompts with its placeholders filled in."""

    def __call__(self, prompt_name: str, /, **values: str) -> str:
        """Return the prompt that has this name in `Prompts`, such as "stated", filled with `values`."""


class Elicitation(ABC):
    """One way of asking a model for its belief, and of reading that belief from the reply.

    A subclass sets the attributes that have no default, and implements the three abstract methods. The defaults suit
    an elicitation in which the model writes its probabilities out as text.
    """

    name: AnyElicitationName
    """What the user passes to `--elicitation`. It is stored with every call and every cell."""
    label: str
    """What the report calls it beside a model's name, such as "written probabilities"."""
    how_the_model_answers: str
    """Completes the report's sentence "The model answered ...", as "by writing a probability for each option" does."""
    remedy: str = "use --elicitation stated, or set a higher max_tokens in its model_settings"
    """What to tell a user whose run stopped because most replies were unusable."""
    alternatives: Sequence[ElicitationName] = ("stated",)
    """The elicitations that the report suggests where many replies were unusable."""

    gives_probabilities: bool = True
    """Whether a reply gives a probability to each candidate.

    If not, the reply is a worked solution that ends in an answer. An open problem then has no candidates, and
    `samples` sets how many draws are taken of the answer.
    """
    uses_logprobs: bool = False
    """Whether the belief is read from token probabilities. Those are the same in every draw, so one draw is enough."""
    uses_json_schema: bool = False
    """Whether the request carries a JSON schema, on routes that accept one."""
    reply_kind: ReplyKind = "stated"
    """Which of the model's token limits applies."""
    guessed_reply_tokens: int | None = 60
    """The length of a reply that `plan` assumes until real ones are stored. None means as long as a solution."""

    @property
    def writes_probabilities(self) -> bool:
        """Whether the probabilities stand in the reply's text, where they are rounded and a peer can read them."""
        return self.gives_probabilities and not self.uses_logprobs

    @abstractmethod
    def write_instruction(self, render: RenderPrompt, candidates: Sequence[str], *, allows_long_answer: bool) -> str:
        """Return the last paragraph of the user's turn, which tells the model how to reply.

        Args:
            render: Fills in the trial's prompts, for an instruction that users can reword.
            candidates: The candidates, in the order of their letters.
            allows_long_answer: Whether an open answer may be a paragraph or a patch, because a grader reads it.
        """

    def request_parameters(self, n_candidates: int, *, top_logprobs: int, accepts_schema: bool) -> Json:
        """Return the parameters that this elicitation adds to a request, in OpenAI's form.

        They are part of the call key, so changing them makes every study call its models again.

        Args:
            n_candidates: How many candidates the model is shown.
            top_logprobs: How many token probabilities the model's settings ask for.
            accepts_schema: Whether the route can hold a reply to a JSON schema.
        """
        return {}

    def read(self, reply: Json, candidates: Sequence[str], *, allows_long_answer: bool = False) -> Belief:
        """Return the belief in a raw reply, or the fault that explains why there is none.

        A run and `analyze` both read replies through this method.

        Args:
            reply: The reply as the ledger stores it.
            candidates: The candidates, in the order of their letters. Empty where the answer is written out.
            allows_long_answer: Whether an open answer may be a paragraph or a patch, because a grader reads it.
        """
        choice = choices(reply)[0]
        if choice.is_refused:
            return Belief(fault="refused")
        return self.read_choice(choice, candidates, allows_long_answer=allows_long_answer)

    @abstractmethod
    def read_choice(self, choice: Choice, candidates: Sequence[str], *, allows_long_answer: bool) -> Belief:
        """Return the belief in a reply that the provider did not mark as refused.

        A fault must be one of `FAULT_EXPLANATIONS` in `protocol/eliciting.py`, so that a retry can name it.
        """

    def text_for_conversation(self, choice: Choice, belief: Belief) -> str:
        """Return the model's turn as later requests repeat it. By default that is its text after any <think> block."""
        return choice.conclusion

    @abstractmethod
    def example_reply(self, n_candidates: int) -> str:
        """Return the text of a usable reply. `plan` puts it in place of replies that do not exist yet."""


def list_letters(candidates: Sequence[str]) -> str:
    """Return the candidates' letters as a prompt names them, such as "A, B, C"."""
    return ", ".join(LETTERS[: len(candidates)])
