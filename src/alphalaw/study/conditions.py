"""The ways in which a study can vary the protocol."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Condition:
    name: str
    verifier: Literal["right", "fallible", "silent"] = "right"
    """`fallible` errs as often as it says; `silent` gives no evidence."""
    is_multistep: bool = False
    k: int | None = None
    """The number of candidates, where it is not the problem's own."""
    reliability: float | None = None
    """What the feedback claims, where it is not the study's."""
    hides_prior: bool = False
    is_rotated: bool = False
    wording: str = "prompts"
    """The study's field that holds the templates."""


ABLATION_K = [Condition(f"k{k}", k=k) for k in (4, 8, 16)]
RELIABILITY_SWEEP = [Condition(f"reliability_{s}", reliability=s / 100) for s in (55, 70, 80, 99)]
WORDING = [
    Condition("rotated", is_rotated=True),
    Condition("paraphrase_1", wording="paraphrase_1"),
    Condition("paraphrase_2", wording="paraphrase_2"),
]
CONTROLS = [
    Condition("fallible_verifier", verifier="fallible"),
    *RELIABILITY_SWEEP,
    Condition("hidden_prior", hides_prior=True),
    *WORDING,
]
CONDITIONS = {
    condition.name: condition
    for condition in [
        Condition("baseline"),
        Condition("no_evidence", verifier="silent"),
        Condition("multistep", verifier="fallible", is_multistep=True),
        *ABLATION_K,
        *CONTROLS,
    ]
}
GROUPS = {
    "reliability_sweep": ["baseline", *(condition.name for condition in RELIABILITY_SWEEP)],
    "wording": ["baseline", *(condition.name for condition in WORDING)],
    "controls": ["baseline", *(condition.name for condition in CONTROLS)],
}


def expand(names: list[str]) -> list[str]:
    """Replace each group by its conditions, keeping each once."""
    return list(dict.fromkeys(member for name in names for member in GROUPS.get(name, [name])))
