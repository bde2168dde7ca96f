"""The commands `compare` and `check`, on simulated studies with a known α."""

import pytest

from alphalaw.analysis.comparing.differences import contrast_alpha_and_tau
from alphalaw.workspace import Workspace
from harness import cli, one, simulate
from simulated.agent import Agent, write_problems
from simulated.cells import cell_of


def test_compare_seldom_finds_a_false_gap_in_alpha_and_finds_a_real_one():
    def is_found(gap, pair):
        agents = [Agent(1 + side * gap, noise=0.3, floor=0.01, seed=2 * pair + side) for side in (0, 1)]
        row = next(
            contrast_alpha_and_tau(*(cell_of(agent.revisions(300), has_evidence=True) for agent in agents))
        ).to_row()
        return row["difference_low"] > 0 or row["difference_high"] < 0

    assert sum(is_found(0, pair) for pair in range(25)) <= 2
    assert sum(is_found(0.15, pair) for pair in range(10)) >= 9


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    workspace = Workspace(folder / "workspace")
    path = write_problems(folder / "items.jsonl", 100)
    common = {"conditions": ["baseline"], "only": []}
    simulate(
        workspace,
        {"m": Agent(noise=0.2), "other": Agent(0.7, noise=0.2, fallback_rate=0.1)},
        path,
        name="march",
        **common,
    )
    simulate(workspace, {"m": Agent(noise=0.2)}, path, name="april", replicate="april", **common)
    simulate(workspace, {"m": Agent(0.5, noise=0.2)}, path, name="reused", **common)
    lopsided = Agent(0.6, evidence_weight=1.2, noise=0.2, error_rate=0.6)
    simulate(workspace, {"lopsided": lopsided}, path, name="lopsided", limit=60, **common)
    simulate(workspace, {"m": Agent(noise=0.2)}, path, name="tiny", replicate="tiny", limit=5, **common)
    simulate(workspace, {"m": Agent(0.7, noise=0.2)}, path, name="may", prompts={"system": "Be brief."}, **common)
    return workspace


@pytest.mark.xdist_group("studies")
def test_compare_finds_a_planted_gap_and_warns_of_other_differences(studies):
    (models,) = cli(studies, "compare", "m", "other", "--format", "json").json
    assert (models["differs"], models["alpha"]["difference"], models["warnings"]) == (
        True,
        pytest.approx(-0.3, abs=0.06),
        [],
    )
    assert models["tau"]["difference_low"] < 0 < models["tau"]["difference_high"]
    assert "α shows no clear difference" in cli(studies, "compare", "march", "april").out
    assert "warning: their prompts differ" in cli(studies, "compare", "study=march,model=m", "may").out
    assert "cannot be compared" in cli(studies, "compare", "march", "tiny").out
    assert "did you mean 'march'" in cli(studies, "compare", "marhc", "may").err


@pytest.mark.xdist_group("studies")
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("april --min alpha=0.9 --max alpha=1.1", 0),
        ("march --min alpha=0.9", 3),
        ("march --min alpha=0.9 --model m", 0),
        ("march --max alpha=0.9", 3),
        ("march --max-fallback-rate 0.02", 3),
        ("march --max-fallback-rate 0.2", 0),
        ("april --baseline march", 0),
        ("--baseline march", 3),
        ("--baseline march --max-shift 0.5", 0),
        ("tiny --min alpha=0", 3),
        ("april --baseline tiny", 4),
        ("april --min alpha=0 --model nobody", 3),
        ("april", 2),
        ("june --min alpha=0", 2),
    ],
)
def test_check_exits_with_the_status_of_its_findings(studies, arguments, status):
    assert cli(studies, "check", *arguments.split()).status == status


@pytest.mark.xdist_group("studies")
def test_replies_are_never_compared_with_themselves(studies):
    """The model changed before 'reused' was run, but that study was given every reply of 'march'."""
    checked = cli(studies, "check", "reused", "--baseline", "march")
    compared = cli(studies, "compare", "march", "reused")
    assert (checked.status, compared.status) == (3, 2)
    for output in (checked.out, " ".join(compared.err.split())):
        assert "100 of the 100 replies of m that 'march' and 'reused'" in output
        assert "--replicate" in output and "--afresh" in output


def test_conditions_that_share_some_replies_by_design_are_comparable(workspace, problems):
    simulate(workspace, {"m": Agent()}, problems(30), conditions=["baseline", "fallible_verifier"], only=[])
    assert one(workspace, "select count(distinct posterior_call_id) as n from revisions").n < 60
    assert cli(workspace, "compare", "baseline", "fallible_verifier").status == 0


def test_check_never_passes_on_no_data(workspace):
    assert cli(workspace, "check", "--min", "alpha=0").status == 3


@pytest.mark.xdist_group("studies")
def test_check_says_where_one_alpha_does_not_describe_a_model(studies):
    even, lopsided = (cli(studies, "check", name, "--min", "alpha=0.5").out for name in ("april", "lopsided"))
    assert even.endswith("within its limits\n")
    assert "within its limits. But no single α describes this model: it has weights of 0." in lopsided
