"""A test that fails only if the agent has become worse than its baseline. docs/ci-gate.md explains it."""

from pathlib import Path

import pytest

import alphalaw

HERE = Path(__file__).parent


def test_the_agent_is_no_worse_than_its_baseline(tmp_path):
    alphalaw.restore(HERE / "baseline.zip", workspace=tmp_path)
    alphalaw.run(alphalaw.Study.load(HERE / "study.yaml", name="candidate"), workspace=tmp_path)

    result = alphalaw.check("candidate", baseline="baseline", workspace=tmp_path)
    if result.status == "inconclusive":
        pytest.skip(f"The study is too small to tell. It needs about {result.n_needed} problems.")
    failures = [finding.text for finding in result.findings if finding.status == "failed"]
    assert not failures, "\n".join(failures)
