"""Filling in the prompts of one trial, in the wording that it was assigned."""

from collections.abc import Mapping
from dataclasses import dataclass

from alphalaw.study.prompts import fill_template


@dataclass(frozen=True)
class TrialPrompts:
    """One trial's templates, and the values from its problem's row that they may quote."""

    templates: Mapping[str, str]
    """By their names in `Prompts`, such as "question". In a debate there is also "peer"."""
    columns: Mapping[str, str]
    """The problem's text for each column of its file that the condition's templates name."""

    def render(self, prompt_name: str, /, **values: str) -> str:
        """Return one of the trial's templates, filled with these values and the problem's columns."""
        return self.fill(self.templates[prompt_name], values)

    def fill(self, template: str, values: Mapping[str, str]) -> str:
        """Return any template, such as a source's own, filled with these values and the problem's columns."""
        text = fill_template(template, {**self.columns, **values})
        # If the verifier gave no text, a template that ends in " {verdict}" would leave a trailing space.
        return text.rstrip() if template.endswith("{verdict}") else text
