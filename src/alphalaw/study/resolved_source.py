"""A source with its defaults filled in."""

from alphalaw.errors import InputError
from alphalaw.study import wordings
from alphalaw.study.built_in_conditions import BUILT_IN_TEMPLATES
from alphalaw.study.conditions import Condition
from alphalaw.study.prompts import ALLOWED, OWN_ANSWER, PARAPHRASES, Prompts, find_placeholders
from alphalaw.study.sources import PEER_NAMES, SourceSettings, as_list, feedback_kind
from alphalaw.study.verifiers import ColumnVerifier, FunctionVerifier, ModelVerifier, VerifierSettings

VERDICTS = {
    "feedback": "{source} says that option {letter} is correct.",
    "rejection": "{source} says that your answer, {own_letter}, is wrong.",
    "approval": "{source} says that your answer, {own_letter}, is right.",
}
_PROMPTS = [Prompts(), *PARAPHRASES.values()]
BUILT_IN_FEEDBACK = {*wordings.FEEDBACK, *wordings.CROWD, *(each.feedback for each in _PROMPTS)}.union(
    *wordings.NAMED.values()
)


class Source:
    """One who speaks to the agents in each round: its verifier, and the words and reliabilities that it may have."""

    def __init__(self, settings: SourceSettings, reliability: float, inherited: dict[str, str]) -> None:
        self.settings, self.is_named = settings, not isinstance(settings, Condition)
        self.name = settings.name if self.is_named else "Agent" if settings.crowd else "verifier"
        self.holds_its_view = self.is_named or bool(settings.crowd)
        """Whether it is the same one in every step. A condition's plain verifier is a fresh check each time."""
        self.feedback_kind: str = feedback_kind((settings.own_templates("feedback") or ["{letter}"])[0])
        self.must_name_a_candidate = False
        """Whether the user wrote no words for a verdict that only passes or fails the answer."""
        self.verifier: VerifierSettings = settings.verifier or (
            "opposing" if self.feedback_kind == "rejects" else "right"
        )
        defaults = self._default_templates(inherited)
        self.templates = {name: settings.own_templates(name) or [defaults[name]] for name in VERDICTS}
        if self.feedback_kind != "names":
            self.templates["rejection"] = settings.own_templates("rejection") or settings.own_templates("feedback")
        if self.feedback_kind == "quotes":
            self.templates["approval"] = settings.own_templates("approval") or settings.own_templates("feedback")
        self.reliabilities = as_list(settings.reliability or reliability)
        if self.feedback_kind == "quotes" and isinstance(self.verifier, str | ColumnVerifier):
            raise InputError(f"condition '{settings.name}': only a function or a model gives a text for {{verdict}}")

    @property
    def replaces_a_passage(self) -> bool:
        """Whether the built-in approval is sent in place of a text from the problem file."""
        is_unwritten = self.feedback_kind == "rejects" and not self.settings.own_templates("approval")
        return (
            is_unwritten
            and self.verifier != "opposing"
            and any(map(_shows_a_column, self.settings.own_templates("feedback")))
        )

    def send_as_written(self) -> None:
        """Make sure that no built-in sentence stands in for the user's feedback, or refuse where one would have to."""
        settings = self.settings
        feedback = settings.own_templates("feedback")
        unwritten = [name for name in ("approval", "rejection") if not settings.own_templates(name)]
        if not feedback:
            # Any other verifier would always name a candidate, so that the user's texts were never sent.
            if len(unwritten) < 2 and not isinstance(self.verifier, FunctionVerifier):
                self.feedback_kind = "rejects"
        elif BUILT_IN_TEMPLATES.issuperset(feedback):
            return
        elif self.feedback_kind == "names" and unwritten:
            self.must_name_a_candidate = True
            if isinstance(self.verifier, ModelVerifier) and self.verifier.gives == "pass_fail":
                raise InputError(
                    f"'{settings.name}': its feedback names a candidate, but its judge only passes or fails the "
                    "answer; write those two messages under approval and rejection"
                )
        elif self.feedback_kind == "rejects" and "approval" in unwritten and self.verifier != "opposing":
            if "rejection" not in unwritten or not all(map(_shows_a_column, feedback)):
                raise InputError(
                    f"'{settings.name}': its feedback names no candidate, so it rejects the model's answer, but its "
                    "verifier can also pass that answer. Write what the model is told then under approval, "
                    "or leave out the verifier to send the feedback every time"
                )
            # A passage says the same whatever the model answered. The verifier tells which candidate it supports.
            self.feedback_kind = "passage"
            self.templates = dict.fromkeys(VERDICTS, feedback)

    def _default_templates(self, inherited: dict[str, str]) -> dict[str, str]:
        """A user's verifier is not introduced with a reliability unless the condition gives one."""
        settings, is_key = self.settings, isinstance(self.verifier, str)
        feedback = settings.own_templates("feedback") or [inherited["feedback"]] * is_key
        source = f"The source {self.name}" if self.is_named else "A check"
        if settings.reliability or any("{reliability}" in text for text in feedback):
            source += ", which is right {reliability} of the time,"
        quote = "" if is_key or isinstance(self.verifier, ModelVerifier) else "\n{verdict}"
        texts = {
            name: text.replace("{source}", "{agent}" if settings.crowd else source) + quote
            for name, text in VERDICTS.items()
        }
        return texts | ({"feedback": inherited["feedback"]} if is_key and not self.holds_its_view else {})

    def is_pass_fail(self, is_open: bool) -> bool:
        """The built-in wordings speak of a choice among options, so a written-out answer is passed or failed."""
        feedback = self.settings.own_templates("feedback") or self.templates["feedback"] * (not self.holds_its_view)
        is_built_in = isinstance(self.verifier, str) and BUILT_IN_FEEDBACK.issuperset(feedback)
        return self.feedback_kind == "rejects" or (is_open and is_built_in)

    @property
    def judge(self) -> str | None:
        return self.verifier.model if isinstance(self.verifier, ModelVerifier) else None

    @property
    def columns(self) -> set[str]:
        """The columns that its verifier is known to read."""
        if isinstance(self.verifier, ModelVerifier):
            return find_placeholders(self.verifier.prompt) - ALLOWED["question"] - OWN_ANSWER
        return {self.verifier.column} if isinstance(self.verifier, ColumnVerifier) else set()


def _shows_a_column(feedback: str) -> bool:
    return bool(find_placeholders(feedback) - ALLOWED["feedback"] - PEER_NAMES)
