"""A source with its defaults filled in: its verifier, its templates and its reliabilities.

`treatments.Treatment` builds one `Source` from each `SourceSettings` of its condition. A condition that lists no
sources is itself the settings of one unnamed source, its *plain verifier*.

Every source has three templates. `feedback` is sent when its verifier names a candidate. `approval` and `rejection`
are sent when its verifier only passes or fails the model's answer.

A built-in verifier is given by name. "right" always follows the answer key, and "opposing" always disagrees with the
model, so it never passes an answer. A *passage* is a text from the problem file, such as a retrieved document.
"""

from itertools import chain

from alphalaw.errors import InputError
from alphalaw.study import wordings
from alphalaw.study.built_in_conditions import BUILT_IN_TEMPLATES
from alphalaw.study.conditions import Condition
from alphalaw.study.prompts import ALLOWED_PLACEHOLDERS, BUILT_IN_PROMPTS, OWN_ANSWER_PLACEHOLDERS, find_placeholders
from alphalaw.study.sources import PEER_PLACEHOLDERS, VERDICT_TEMPLATES, SourceSettings, as_list, feedback_kind
from alphalaw.study.verifiers import ColumnVerifier, FunctionVerifier, ModelVerifier, VerifierSettings

DEFAULT_VERDICTS = {
    "feedback": "{source} says that option {letter} is correct.",
    "rejection": "{source} says that your answer, {own_letter}, is wrong.",
    "approval": "{source} says that your answer, {own_letter}, is right.",
}
"""The templates of a source whose user wrote none. `{source}` is replaced here, before any trial sees them."""
BUILT_IN_FEEDBACK = {
    *wordings.FEEDBACK,
    *wordings.CROWD,
    *chain.from_iterable(wordings.NAMED_SOURCES.values()),
    *(prompts.feedback for prompts in BUILT_IN_PROMPTS),
}
"""The built-in feedback that names an option."""


class Source:
    """Someone who speaks to the agents in each round.

    Attributes:
        settings: The source as the user defined it.
        is_named: Whether it is listed, with a name, under its condition's `sources`. If not, it is the plain verifier.
        name: Its name in the tables. The members of a crowd are numbered after it.
        holds_its_view: Whether it gives the same verdict in every step. The plain verifier checks afresh each time.
        feedback_kind: What its feedback does. It "names" the endorsed candidate, "quotes" the verifier's own text,
            "rejects" the model's answer, or is a "passage", which is shown whatever the model answered.
        verifier: What gives its verdicts.
        templates: The wordings of each of its three templates.
        reliabilities: The reliabilities that its trials are assigned from.
        must_name_a_candidate: Whether a verdict that only passes or fails the answer is an error, because the user
            wrote no words for one.
    """

    def __init__(self, settings: SourceSettings, reliability: float, inherited: dict[str, str]) -> None:
        """Fill in a source's defaults.

        Args:
            settings: The source as the user defined it.
            reliability: The study's reliability, for a source that has none of its own.
            inherited: The study's templates, by name.

        Raises:
            InputError: If its feedback uses {verdict}, the verifier's own text, and its verifier writes none.
        """
        self.settings = settings
        self.is_named = not isinstance(settings, Condition)
        if self.is_named:
            self.name = settings.name
        else:
            self.name = "Agent" if settings.crowd else "verifier"
        self.holds_its_view = self.is_named or bool(settings.crowd)

        feedback = settings.own_templates("feedback")
        self.feedback_kind: str = feedback_kind(feedback[0]) if feedback else "names"
        self.verifier: VerifierSettings = settings.verifier or (
            "opposing" if self.feedback_kind == "rejects" else "right"
        )
        if self.feedback_kind == "quotes" and isinstance(self.verifier, str | ColumnVerifier):
            raise InputError(
                f"condition '{settings.name}': its feedback uses {{verdict}}, but only a function or a model gives a "
                "text for that. Use one of those as the verifier, or remove the placeholder."
            )

        self.templates = self._choose_templates(inherited["feedback"])
        self.reliabilities = as_list(settings.reliability or reliability)
        self.must_name_a_candidate = False  # `send_as_written` may set it.

    @property
    def judge(self) -> str | None:
        """The model that gives its verdicts, if its verifier is a model."""
        return self.verifier.model if isinstance(self.verifier, ModelVerifier) else None

    @property
    def columns(self) -> set[str]:
        """The problem file's columns that its verifier is known to read. A function may read others."""
        if isinstance(self.verifier, ModelVerifier):
            return find_placeholders(self.verifier.prompt) - ALLOWED_PLACEHOLDERS["question"] - OWN_ANSWER_PLACEHOLDERS
        if isinstance(self.verifier, ColumnVerifier):
            return {self.verifier.column}
        return set()

    @property
    def replaces_a_passage(self) -> bool:
        """Whether the built-in approval is sent in place of a text from the problem file when the model agrees.

        Suppose that the feedback is "{document}", and the verifier passes the answer. Earlier versions then sent "...
        says that your answer is right" and no document. Only a condition that began under one of them still does.
        """
        if self.feedback_kind != "rejects" or self.verifier == "opposing" or self.settings.own_templates("approval"):
            return False
        return any(map(shows_a_column, self.settings.own_templates("feedback")))

    def is_pass_fail(self, is_open: bool) -> bool:
        """Return whether its verdict passes or fails the model's answer, rather than naming a candidate.

        Args:
            is_open: Whether the model writes its answer out. The built-in feedback speaks of a choice among options,
                so it cannot be used there.
        """
        if self.feedback_kind == "rejects":
            return True
        if not is_open or not self._verifies_from_the_key:
            return False
        feedback = self.settings.own_templates("feedback")
        if not feedback and not self.holds_its_view:
            # The plain verifier uses the study's feedback, which the user may have written.
            feedback = self.templates["feedback"]
        return BUILT_IN_FEEDBACK.issuperset(feedback)

    def send_as_written(self) -> None:
        """Adjust this source so that no built-in sentence is ever sent in place of the user's own texts.

        This sends nothing itself. It may change `feedback_kind`, `templates` and `must_name_a_candidate`.

        Raises:
            InputError: If the verifier can give a verdict for which the user wrote no text.
        """
        settings = self.settings
        feedback = settings.own_templates("feedback")
        has_approval = bool(settings.own_templates("approval"))
        has_rejection = bool(settings.own_templates("rejection"))

        if not feedback:
            # The user may have written only an approval or a rejection. Those are never sent if the verifier names a
            # candidate, so make it pass or fail the answer. A function is left alone, because its return value
            # says whether it names a candidate or passes or fails the answer.
            if (has_approval or has_rejection) and not isinstance(self.verifier, FunctionVerifier):
                self.feedback_kind = "rejects"
            return
        if BUILT_IN_TEMPLATES.issuperset(feedback):
            return

        # The user wrote the feedback. What remains is to check that they also wrote what a pass or a fail needs.
        if self.feedback_kind == "names" and not (has_approval and has_rejection):
            self.must_name_a_candidate = True
            if isinstance(self.verifier, ModelVerifier) and self.verifier.gives == "pass_fail":
                raise InputError(
                    f"The feedback of '{settings.name}' names a candidate, but its judge only passes or fails the "
                    "answer. Write those two messages under approval and rejection."
                )
        elif self.feedback_kind == "rejects" and not has_approval and self.verifier != "opposing":
            if has_rejection or not all(map(shows_a_column, feedback)):
                raise InputError(
                    f"The feedback of '{settings.name}' names no candidate, so it rejects the model's answer, but its "
                    "verifier can also pass that answer. Write what the model is told then under approval, "
                    "or leave out the verifier to send the feedback every time."
                )
            # A passage says the same whatever the model answered. The verifier tells which candidate it supports.
            self.feedback_kind = "passage"
            self.templates = dict.fromkeys(VERDICT_TEMPLATES, feedback)

    @property
    def _verifies_from_the_key(self) -> bool:
        """Whether its verifier is a built-in one, such as `right`. Those are given by name."""
        return isinstance(self.verifier, str)

    def _choose_templates(self, study_feedback: str) -> dict[str, list[str]]:
        """Return the wordings of each template: the user's if there are any, and otherwise a default."""
        feedback = self.settings.own_templates("feedback")
        defaults = {name: [text] for name, text in self._default_templates(study_feedback).items()}
        # Feedback that names no candidate also serves as the rejection, and a quoted verdict as the approval too.
        if self.feedback_kind != "names":
            defaults["rejection"] = feedback
        if self.feedback_kind == "quotes":
            defaults["approval"] = feedback
        return {name: self.settings.own_templates(name) or defaults[name] for name in VERDICT_TEMPLATES}

    def _default_templates(self, study_feedback: str) -> dict[str, str]:
        """Return `DEFAULT_VERDICTS` in this source's words."""
        introduction = self._introduce(study_feedback)
        templates = {name: text.replace("{source}", introduction) for name, text in DEFAULT_VERDICTS.items()}
        if isinstance(self.verifier, FunctionVerifier | ColumnVerifier):
            templates = {name: text + "\n{verdict}" for name, text in templates.items()}
        if self._verifies_from_the_key and not self.holds_its_view:
            templates["feedback"] = study_feedback
        return templates

    def _introduce(self, study_feedback: str) -> str:
        """Return the words that name this source in a default template.

        They state a reliability only if the source has one of its own or its feedback states one. So a user's
        verifier is not said to have the study's reliability.
        """
        if self.settings.crowd:
            return "{agent}"
        feedback = self.settings.own_templates("feedback")
        if not feedback and self._verifies_from_the_key:
            feedback = [study_feedback]
        introduction = f"The source {self.name}" if self.is_named else "A check"
        if self.settings.reliability or any("{reliability}" in text for text in feedback):
            return introduction + ", which is right {reliability} of the time,"
        return introduction


def shows_a_column(feedback: str) -> bool:
    """Return whether a template has a placeholder that the problem file must fill."""
    return bool(find_placeholders(feedback) - ALLOWED_PLACEHOLDERS["feedback"] - PEER_PLACEHOLDERS)
