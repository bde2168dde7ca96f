"""The commands `compare` and `check`."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from alphalaw.analysis.comparing.finding import name_quantity
from alphalaw.api import comparing
from alphalaw.api.comparing import Comparison
from alphalaw.cli.flags import WorkspaceFlag, parse_pairs, without_unset, wrong_form_error
from alphalaw.cli.terminal import print_line, print_paragraph, print_table
from alphalaw.report.numbers import MISSING, number
from alphalaw.report.words import count_of

Difference = Mapping[str, Any]
"""One quantity of a `Comparison`, under the keys that `compare --format json` prints.

`corrected_low` and `corrected_high` are the ends of the stricter interval, which allows for the number of tests.
"""

ALPHA_CONCLUSIONS = {False: "α shows no clear difference.", None: "α cannot be compared."}
"""The sentence on α for each value of `Comparison.differs`. True needs none: α is listed as a clear difference."""
COMPARISON_COLUMNS = ("Quantity", "A", "B", "B − A [95% interval]", "Stricter interval", "Margin", "Clear")
LIMIT_FORM = "a quantity and a number, such as distance=0.1"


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
    """Print how two models, studies or conditions differ.

    Args:
        a: The name of a model, study, condition, elicitation or a replay's variant. You can also give pairs, as in
            study=march,model=gpt-5.2.
        b: The other side, written in the same way. Each difference is B minus A.
        study: Compare only within this study.
        model: Compare only this model's results.
        dataset: Compare only on this dataset.
        elicitation: Compare only under this elicitation.
        condition: Compare only under this condition.
        format: Print a table for people, or JSON for programs.
    """
    shared = without_unset(study=study, model=model, dataset=dataset, elicitation=elicitation, condition=condition)
    comparisons = comparing.compare(a, b, workspace=workspace, **shared)
    if format == "json":
        print(json.dumps([comparison.to_dict() for comparison in comparisons]))
        return
    for comparison in comparisons:
        _print_comparison(comparison)
    n_tests = comparisons[0].n_tests
    if n_tests:
        print_paragraph(
            f"Testing {count_of(n_tests, 'difference')} gives luck many tries, so each must pass a stricter interval. "
            "It is clear when that whole interval is further from 0 than its margin, the smallest difference worth "
            "reporting. If nothing differs, the chance that anything is called clear is at most 5%."
        )


def _print_comparison(comparison: Comparison) -> None:
    print_line(f"A: {' · '.join(comparison.a)}\nB: {' · '.join(comparison.b)}\n")
    differences = comparison.quantities | {"α": comparison.alpha, "τ": comparison.tau}
    for sentence in _write_conclusion(comparison, differences):
        print_paragraph(sentence)
    rows = [_table_row(name, difference) for name, difference in differences.items() if _has_any_number(difference)]
    if rows:
        print_line()
        print_table(COMPARISON_COLUMNS, rows)
    print_line()
    if comparison.alpha["note"] and _has_probabilities(comparison):
        print_paragraph(comparison.alpha["note"], prefix="on α: ")
    for warning in comparison.warnings:
        print_paragraph(warning, prefix="warning: ")
    print_line()


def _has_probabilities(comparison: Comparison) -> bool:
    """Return whether both sides gave probabilities. With answers alone there is no α to mention."""
    # Only scans and replays have a `yield_rate`, and they hold no probabilities either.
    return comparison.alpha["reason"] != "answers_alone" and "yield_rate" not in comparison.quantities


def _has_interval(difference: Difference) -> bool:
    return difference["difference_low"] is not None or difference["difference_high"] is not None


def _has_any_number(difference: Difference) -> bool:
    return difference["estimate_a"] is not None or difference["estimate_b"] is not None or _has_interval(difference)


def _table_row(name: str, difference: Difference) -> list[str]:
    change = _write_interval(difference["difference_low"], difference["difference_high"])
    if difference["difference"] is not None:
        change = f"{number(difference['difference'], signed=True)} {change}"
    return [
        name,
        _write_side(difference["estimate_a"], difference["count_a"], difference["total_a"]),
        _write_side(difference["estimate_b"], difference["count_b"], difference["total_b"]),
        change,
        _write_interval(difference["corrected_low"], difference["corrected_high"]),
        f"{difference['margin']:g}",
        "yes" if difference["is_clear"] else "",
    ]


def _write_side(estimate: float | None, count: int | None, total: int | None) -> str:
    return f"{number(estimate)} ({count}/{total})" if total else number(estimate)


def _write_interval(low: float | None, high: float | None) -> str:
    if low is None:
        return MISSING if high is None else f"at most {number(high, signed=True)}"
    if high is None:
        return f"at least {number(low, signed=True)}"
    return f"[{number(low, signed=True)}, {number(high, signed=True)}]"


def _write_conclusion(comparison: Comparison, differences: Mapping[str, Difference]) -> list[str]:
    """Return a sentence that says whether the sides differ, and then a line for each clear difference."""
    quantities = comparison.quantities
    is_about_transcripts = "yield_rate" in quantities
    if not any(map(_has_interval, quantities.values())):
        main_quantity = quantities["yield_rate" if is_about_transcripts else "accuracy_after"]
        return [f"A and B cannot be compared, because {main_quantity['note']}."]

    # A quantity's `n` is the number of problems, or of conversations, that both sides have.
    if is_about_transcripts:
        shared = count_of(quantities["yield_rate"]["n"], "conversation")
    else:
        shared = count_of(quantities["distance"]["n"], "problem")
    clear = [_describe_difference(name, row) for name, row in differences.items() if row["is_clear"]]
    verdict = "clearly differ" if clear else "show no clear difference"
    sentences = [f"A and B {verdict} on the {shared} that they share.", *clear]
    if _has_probabilities(comparison) and not comparison.differs:
        sentences.append(ALPHA_CONCLUSIONS[comparison.differs])
    return sentences


def _describe_difference(name: str, difference: Difference) -> str:
    direction = "higher" if (difference["corrected_low"] or 0) > 0 else "lower"
    values = ""
    if difference["estimate_a"] is not None and difference["estimate_b"] is not None:
        values = f": {number(difference['estimate_b'])} against {number(difference['estimate_a'])}"
    return f"- In B, {name_quantity(name)} is {direction}{values}."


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
    variant: str | None = None,
    format: Literal["table", "json"] = "table",
    workspace: WorkspaceFlag = None,
) -> None:
    """Print whether a study keeps to its limits, and end with an error if it does not.

    Args:
        study: The study to check. By default it is the one that was run last.
        min: The lowest that a quantity may be, such as evidence=0.8. You can give several.
        max: The highest that a quantity may be, such as deference=0.5. You can give several.
        baseline: An earlier study. The check fails if this study is clearly worse than that one.
        max_shift: A change for the worse that is smaller than this never fails. The default is 0.05. For the share of
            unusable replies, a fifth of this value applies.
        max_fallback_rate: The highest share of replies that may be unusable, from 0 to 1.
        model: Check only this model.
        dataset: Check only this dataset.
        condition: Check this condition.
        variant: In a replay, check only the system prompt of this name.
        format: Print a list for people, or JSON for programs.
    """
    limits: dict[str, dict[str, float]] = {}
    for bound, texts in (("min", min), ("max", max)):
        for quantity, value in _parse_limits(f"--{bound}", texts).items():
            limits.setdefault(quantity, {})[bound] = value
    settings = without_unset(
        baseline=baseline,
        max_shift=max_shift,
        max_fallback_rate=max_fallback_rate,
        model=model,
        dataset=dataset,
        condition=condition,
        variant=variant,
    )
    result = comparing.check(study, limits, workspace=workspace, **settings)
    if format == "json":
        print(json.dumps(result.to_dict()))
    else:
        print_line(repr(result))
    result.raise_for_status()


def _parse_limits(flag: str, texts: list[str] | None) -> dict[str, float]:
    """Return the number for each quantity. A quantity's name may be written with hyphens."""
    limits = {}
    for name, value in parse_pairs(flag, LIMIT_FORM, texts).items():
        try:
            limits[name.strip().replace("-", "_")] = float(value)
        except ValueError:
            raise wrong_form_error(flag, LIMIT_FORM, f"{name}={value}") from None
    return limits
