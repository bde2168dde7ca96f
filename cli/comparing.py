"""`compare` and `check`."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from alphalaw.api import comparing
from alphalaw.api.comparing import Comparison, Record
from alphalaw.cli.commands import WorkspaceFlag, pairs
from alphalaw.cli.terminal import paragraph, print_records, say
from alphalaw.errors import CheckError, InputError
from alphalaw.report.numbers import MISSING, number

ALPHA_VERDICTS = {True: "α differs.", False: "No difference in α is shown.", None: "α cannot be compared."}


def compare(
    a: str,
    b: str,
    /,
    *,
    study: str | None = None,
    model: str | None = None,
    dataset: str | None = None,
    elicitation: str | None = None,
    condition: str | None = None,
    format: Literal["table", "json"] = "table",
    workspace: WorkspaceFlag = None,
) -> None:
    """
    Args:
        a: A name, or pairs such as study=march,model=gpt-5.2.
        b: The difference is B less A.
    """
    shared = _given(study=study, model=model, dataset=dataset, elicitation=elicitation, condition=condition)
    found = comparing.compare(a, b, workspace=workspace, **shared)
    if format == "json":
        print(json.dumps([each.to_dict() for each in found]))
        return
    for each in found:
        say(f"A: {' · '.join(each.a)}\nB: {' · '.join(each.b)}\n")
        print_records(list(_rows(each)))
        say()
        paragraph(_conclusion(each))
        if each.alpha["note"] and each.alpha["reason"] != "answers_alone":
            paragraph(each.alpha["note"], "on α: ")
        for warning in each.warnings:
            paragraph(warning, "warning: ")
        say()


def _rows(found: Comparison) -> Iterator[Record]:
    for name, row in (found.quantities | {"α": found.alpha, "τ": found.tau}).items():
        if any(row[key] is not None for key in ("estimate_a", "estimate_b", "difference_low", "difference_high")):
            sides = {side.upper(): _side(row, side) for side in "ab"}
            verdict = {"Margin": f"{row['margin']:g}", "Clear": "yes" * row["is_clear"]}
            yield {"": name, **sides, "B − A [95%]": _difference(row), **verdict}


def _side(row: Record, side: str) -> str:
    count, total = row[f"count_{side}"], row[f"total_{side}"]
    return number(row[f"estimate_{side}"]) + (f" ({count}/{total})" if total else "")


def _difference(row: Record) -> str:
    value, low, high = (number(row[f"difference{end}"], signed=True) for end in ("", "_low", "_high"))
    if value != MISSING:
        return f"{value} [{low}, {high}]"
    return f"at least {low}" if low != MISSING else f"at most {high}" if high != MISSING else MISSING


def _conclusion(found: Comparison) -> str:
    if all(row["difference_low"] is row["difference_high"] is None for row in found.quantities.values()):
        return f"They cannot be compared: {found.quantities['accuracy_after']['note']}."
    clear = [name for name in found.differs_in if name in found.quantities]
    profile = f"They clearly differ in {', '.join(clear)}." if clear else "No difference in the profile is shown."
    shared = found.quantities["distance"]["n"]
    return (
        f"{profile} {ALPHA_VERDICTS[found.differs]} Paired on {shared} problems. "
        "A difference is clear when its whole interval lies further from 0 than its margin. Where nothing differs, "
        "about one rate in twenty is clear by chance."
    )


def check(
    study: str | None = None,
    /,
    *,
    alpha_min: float | None = None,
    alpha_max: float | None = None,
    min: list[str] | None = None,
    max: list[str] | None = None,
    baseline: str | None = None,
    max_shift: float | None = None,
    max_fallback_rate: float | None = None,
    model: str | None = None,
    dataset: str | None = None,
    condition: str | None = None,
    format: Literal["table", "json"] = "table",
    workspace: WorkspaceFlag = None,
) -> None:
    """
    Args:
        study: By default the one run last.
        alpha_min: The least that α may be.
        alpha_max: The most that α may be.
        min: The least that a quantity may be, such as evidence=0.8. It may be repeated.
        max: The most that a quantity may be, such as deference=0.5. It may be repeated.
        baseline: Nothing may have moved from this study.
        max_shift: A move this small is let pass; by default 0.05.
        max_fallback_rate: A share, from 0 to 1.
    """
    given = {"alpha_min": alpha_min, "alpha_max": alpha_max, "baseline": baseline, "max_shift": max_shift}
    settings = _given(**given, max_fallback_rate=max_fallback_rate, model=model, dataset=dataset, condition=condition)
    limits: dict[str, dict[str, float]] = {}
    form = "a quantity and a number, such as distance=0.1"
    for end, texts in (("min", min), ("max", max)):
        for name, value in pairs(f"--{end}", form, texts).items():
            try:
                limits.setdefault(name.strip().replace("-", "_"), {})[end] = float(value)
            except ValueError:
                raise InputError(f"--{end} takes {form}, not '{name}={value}'") from None
    found = comparing.check(study, limits, workspace=workspace, **settings)
    if format == "json":
        print(json.dumps(found.to_dict()))
    else:
        say(repr(found))
    if broken := sum(not finding.holds for finding in found.findings):
        raise CheckError(f"{broken} of {len(found.findings)} checks of study '{found.study}' do not hold")


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}
