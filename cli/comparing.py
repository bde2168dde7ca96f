"""`compare` and `check`."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from alphalaw.api import comparing
from alphalaw.api.comparing import Comparison, TableRow
from alphalaw.cli.commands import WorkspaceFlag, pairs
from alphalaw.cli.terminal import paragraph, print_records, say
from alphalaw.errors import InputError
from alphalaw.report.numbers import MISSING, number
from alphalaw.report.words import count_of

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
    comparisons = comparing.compare(a, b, workspace=workspace, **shared)
    if format == "json":
        print(json.dumps([comparison.to_dict() for comparison in comparisons]))
        return
    for comparison in comparisons:
        _print_comparison(comparison)
    n_tests = comparisons[0].n_tests
    if n_tests:
        paragraph(
            f"The corrected intervals allow for testing {count_of(n_tests, 'difference')}. A difference is clear when "
            "its whole corrected interval lies further from 0 than its margin. Where nothing differs, the chance that "
            "any is clear is at most 5%."
        )


def _print_comparison(comparison: Comparison) -> None:
    say(f"A: {' · '.join(comparison.a)}\nB: {' · '.join(comparison.b)}\n")
    print_records(list(_table_rows(comparison)))
    say()
    paragraph(_conclusion(comparison))
    if comparison.alpha["note"] and comparison.alpha["reason"] != "answers_alone":
        paragraph(comparison.alpha["note"], "on α: ")
    for warning in comparison.warnings:
        paragraph(warning, "warning: ")
    say()


def _table_rows(comparison: Comparison) -> Iterator[TableRow]:
    for name, row in (comparison.quantities | {"α": comparison.alpha, "τ": comparison.tau}).items():
        if all(row[key] is None for key in ("estimate_a", "estimate_b", "difference_low", "difference_high")):
            continue
        difference = _interval(row["difference_low"], row["difference_high"])
        if row["difference"] is not None:
            difference = f"{number(row['difference'], signed=True)} {difference}"
        yield {
            "": name,
            "A": _side(row["estimate_a"], row["count_a"], row["total_a"]),
            "B": _side(row["estimate_b"], row["count_b"], row["total_b"]),
            "B − A [95%]": difference,
            "Corrected": _interval(row["corrected_low"], row["corrected_high"]),
            "Margin": f"{row['margin']:g}",
            "Clear": "yes" if row["is_clear"] else "",
        }


def _side(estimate: float | None, count: int | None, total: int | None) -> str:
    if total:
        return f"{number(estimate)} ({count}/{total})"
    return number(estimate)


def _interval(low: float | None, high: float | None) -> str:
    if low is None:
        return MISSING if high is None else f"at most {number(high, signed=True)}"
    if high is None:
        return f"at least {number(low, signed=True)}"
    return f"[{number(low, signed=True)}, {number(high, signed=True)}]"


def _conclusion(comparison: Comparison) -> str:
    quantities = comparison.quantities
    if all(row["difference_low"] is None and row["difference_high"] is None for row in quantities.values()):
        return f"They cannot be compared: {quantities['accuracy_after']['note']}."
    clear = ["τ" if name == "tau" else name for name in comparison.differs_in if name != "alpha"]
    sentences = [f"They clearly differ in {', '.join(clear)}." if clear else "No difference in the profile is shown."]
    if comparison.alpha["reason"] != "answers_alone":
        sentences.append(ALPHA_VERDICTS[comparison.differs])
    sentences.append(f"Paired on {count_of(quantities['distance']['n'], 'problem')}.")
    return " ".join(sentences)


def check(
    study: str | None = None,
    /,
    *,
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
        min: The least that a quantity may be, such as evidence=0.8. It may be repeated.
        max: The most that a quantity may be, such as deference=0.5. It may be repeated.
        baseline: A study that this one may not be worse than.
        max_shift: A change for the worse this small never fails; by default 0.05. For unusable replies, a fifth of it.
        max_fallback_rate: A share, from 0 to 1.
    """
    given = {"baseline": baseline, "max_shift": max_shift}
    settings = _given(**given, max_fallback_rate=max_fallback_rate, model=model, dataset=dataset, condition=condition)
    limits: dict[str, dict[str, float]] = {}
    form = "a quantity and a number, such as distance=0.1"
    for end, texts in (("min", min), ("max", max)):
        for name, value in pairs(f"--{end}", form, texts).items():
            try:
                limits.setdefault(name.strip().replace("-", "_"), {})[end] = float(value)
            except ValueError:
                raise InputError(f"--{end} takes {form}, not '{name}={value}'") from None
    result = comparing.check(study, limits, workspace=workspace, **settings)
    if format == "json":
        print(json.dumps(result.to_dict()))
    else:
        say(repr(result))
    result.raise_for_status()


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}
