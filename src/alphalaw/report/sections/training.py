"""The section that draws each term of the profile as a curve over training.

It needs models whose settings give a `training_step`. A card is one cell's row of the table of main results.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle

from alphalaw.report.data import ReportData
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.row import group_by
from alphalaw.report.rows.study import ModelRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.terms import with_terms
from alphalaw.report.styles import PALETTE, Style

CHECKPOINT_MARK = re.compile(r"@.*$|\d+(?=[^\d@]*$)")
"""What tells a run's checkpoints apart: a version after @, as in `olmo@step500`, or the last number, as in
`sft-500`."""


def build_training_section(data: ReportData) -> SectionContent:
    """Place each checkpoint's main results at its training step, with a curve for each training run."""
    steps = {row.model: row.training_step for row in data.read(ModelRow) if row.training_step is not None}
    cards = [with_terms(data, card) for card in data.main_cards if card.model in steps]
    if len({steps[card.model] for card in cards}) < 2:
        return SectionContent(rows={"cells": []})

    runs = name_training_runs(steps)
    styles = {run: Style(run, colour) for run, colour in zip(dict.fromkeys(runs.values()), cycle(PALETTE))}
    rows = []
    for card in sorted(name_rows(data, cards), key=lambda card: (card.group, steps[card.model])):
        row = replace(card, style=styles[runs[card.model]])
        rows.append(row.with_entries(training_step=Entry(steps[card.model])))
    return SectionContent(rows={"cells": rows})


def name_training_runs(steps: Mapping[str, int]) -> dict[str, str]:
    """Return the name of each model's training run. Every name is "" if all the models are taken to be of one run.

    A study does not say which checkpoints belong together. They are taken as one run, unless two of them have the same
    step, or their names fall into several families, such as `sft-100`, `sft-200`, `dpo-150` and `dpo-300`.

    Args:
        steps: Each model's training step.
    """
    families = {model: CHECKPOINT_MARK.sub("…", model) for model in steps}
    n_curves = sum(len(models) > 1 for models in group_by(steps, lambda model: families[model]).values())
    has_repeated_step = len(set(steps.values())) < len(steps)
    return families if has_repeated_step or n_curves > 1 else dict.fromkeys(steps, "")
