"""The monitor-log flow, which checks one window of a log's dates against an earlier one."""

import asyncio

import pytest

from alphalaw.errors import CheckError, InputError
from alphalaw.flows.monitor_log import monitor_log_flow
from harness import select
from simulated.dated_log import write_dated_log

TUESDAY = {"since": "2027-03-09", "until": "2027-03-10"}


def test_the_log_monitor_fails_on_the_day_that_is_worse(prefect, workspace, tmp_path):
    accuracies = {"2027-03-06": 0.9, "2027-03-07": 0.9, "2027-03-08": 0.9, "2027-03-09": 0.4}
    write_dated_log(tmp_path / "log.jsonl", accuracies, n_problems=60)
    log = {"files": [str(tmp_path / "*.jsonl")], "name": "app", "baseline_since": "2027-03-06"}

    def monitor(**dates):
        return asyncio.run(monitor_log_flow(log | dates, {}, str(workspace.root), return_state=True))

    assert monitor(since="2027-03-08", until="2027-03-09").name == "Completed"
    with pytest.raises(
        CheckError, match=r"worse than in 'app@2027-03-06\.\.2027-03-09': it went from 90\.0% to 40\.0%"
    ):
        monitor(**TUESDAY).result()
    with pytest.raises(InputError, match="would share conversations"):
        monitor(baseline_until="2027-03-10", **TUESDAY).result()
    sizes = select(workspace, "select count(*) as n from revisions group by study order by study")
    assert [size["n"] for size in sizes] == [120, 180, 60, 60]
