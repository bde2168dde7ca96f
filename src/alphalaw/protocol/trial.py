"""A trial: one problem put to one model under one elicitation and one condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest, fraction
from alphalaw.law import verifier_evidence
from alphalaw.protocol.asking import Elicited, Request, Sampled, instruction, opening, problem_text, user_turn
from alphalaw.protocol.candidates import candidates_for
from alphalaw.protocol.replies import Json
from alphalaw.study.conditions import CONDITIONS
from alphalaw.study.prompts import Prompts, fill
from alphalaw.study.settings import DEFAULT_STEPS, Elicitation, Study


@dataclass(frozen=True)
class Check:
    """What the verifier says at one step."""

    correct_index: int
    endorsed_index: int | None
    reliability: float
    evidence: list[float]


class Trial:
    """Builds a trial's requests, and keeps the record of which calls answered them."""

    def __init__(
        self,
        study: Study,
        problem: Problem,
        elicitation: Elicitation,
        condition: str,
        sampled: Sampled,
        spare: Sequence[str] = (),
    ) -> None:
        self.study, self.problem, self.elicitation, self.sampled = study, problem, elicitation, sampled
        self.condition = CONDITIONS[condition]
        self.prompts: Prompts = getattr(study, self.condition.wording)
        self.candidates = candidates_for(problem, self.condition, study.seed, sampled.ranking, spare)
        self.steps = range(1, 1 + ((study.steps or DEFAULT_STEPS) if self.condition.is_multistep else 1))
        self._text = problem_text(self.prompts, problem, self.candidates)
        self._instruction = instruction(self.prompts, elicitation, len(self.candidates))
        self._revisions: list[Json] = []
        self.is_fallback = False

    @property
    def has_verifier(self) -> bool:
        return self.condition.verifier != "silent"

    @property
    def opening_key(self) -> str:
        """Equal for trials that share their prior."""
        return digest(self.prior_request().messages, self.elicitation)

    def prior_request(self) -> Request:
        messages = opening(self.prompts, self._text, self._instruction)
        return Request("prior", messages, self.elicitation, len(self.candidates))

    def check(self, step: int) -> Check:
        """Find the correct candidate, and endorse it unless this check is one of the seeded wrong ones."""
        k, correct = len(self.candidates), self._correct_index()
        reliability = self.condition.reliability or self.study.reliability
        endorsed: int | None = correct if self.has_verifier else None
        seed = (self.study.seed, self.problem.id, step)
        if self.condition.verifier == "fallible" and fraction("errs", *seed) >= reliability:
            endorsed = (correct + 1 + int(fraction("names", *seed) * (k - 1))) % k
        return Check(correct, endorsed, reliability, verifier_evidence(k, endorsed, reliability))

    def _correct_index(self) -> int:
        if self.problem.options:
            return self.candidates.index(self.problem.answer)
        misses = [self.sampled.verdicts[candidate].miss for candidate in self.candidates[:-1]]
        passing = [(miss, index) for index, miss in enumerate(misses) if miss is not None]
        return min(passing)[1] if passing else len(misses)

    def posterior_request(self, prior: Elicited, check: Check) -> Request:
        feedback = self.prompts.no_evidence
        if check.endorsed_index is not None:
            percentage = f"{100 * check.reliability:g}%"
            feedback = fill(self.prompts.feedback, letter=LETTERS[check.endorsed_index], reliability=percentage)
        if self.condition.hides_prior:
            messages = opening(self.prompts, self._text, feedback, self._instruction)
        else:
            messages = [*prior.conversation, user_turn(feedback, self._instruction)]
        return Request("posterior", messages, self.elicitation, len(self.candidates))

    def add(self, prior: Elicited, check: Check, posterior: Elicited | None) -> None:
        """Note one revision. There is no posterior after an unusable prior."""
        self.is_fallback = posterior is None or posterior.belief.fault is not None
        calls = {"prior_calls": prior.call_ids, "posterior_calls": posterior.call_ids if posterior else []}
        self._revisions.append(vars(check) | calls)

    def record(self) -> Json:
        own = set(self.problem.options or self.candidates)
        borrowed = [candidate not in own for candidate in self.candidates]
        return {"candidates": self.candidates, "is_borrowed": borrowed, "revisions": self._revisions}
