"""Every row of docs/performance.md. Pairs take turns; medians and ratios are printed.

make bench ARGS="[ROW ...] [--repeats N] [--arc FILE]"
"""

import argparse
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from local_speed import ours_and_plain
from simulated.agent import Agent
from simulated.server import Server
from timing import BIN, medians, run_alphalaw, run_inspect, show, study_command, timed

AGENTS = {"a": Agent(0.8, noise=0.3, floor=0.01)}


def busy(given):
    """1,000 problems at one second a reply."""
    with Server(AGENTS, latency=1) as server:
        for use_n in given.use_n:
            runs = [
                [run(server, 1000, use_n=use_n) for run in (run_alphalaw, run_inspect)] for _ in range(given.repeats)
            ]
            ours, theirs = map(medians, zip(*runs, strict=True))
            show(f"busy, n={use_n}: alphalaw", ours)
            show(f"busy, n={use_n}: Inspect", theirs)
            show(f"busy, n={use_n}: ratio", {name: ours[name] / theirs[name] for name in ("last_reply_s", "whole_s")})


def cpu(given):
    """CPU for each problem beyond the first 100, up to 1,000, with no latency."""
    with Server(AGENTS) as server:
        for use_n in given.use_n:

            def further(run, use_n=use_n):
                few, many = (run(server, n, use_n=use_n) for n in (100, 1000))
                return {
                    "ms_per_problem": (many["cpu_s"] - few["cpu_s"]) / 0.9,
                    "whole_s": many["whole_s"],
                    "steal": many["steal"],
                }

            ours, theirs = map(
                medians,
                zip(*[(further(run_alphalaw), further(run_inspect)) for _ in range(given.repeats)], strict=True),
            )
            show(f"cpu, n={use_n}: alphalaw", ours)
            show(f"cpu, n={use_n}: Inspect", theirs)
            show(f"cpu, n={use_n}: ratio", {"ms_per_problem": ours["ms_per_problem"] / theirs["ms_per_problem"]})


def local(given):
    show("local", medians([ours_and_plain(given.arc) for _ in range(given.repeats)]))


def start(given):
    with Server(AGENTS) as server, tempfile.TemporaryDirectory() as name:
        command = study_command(Path(name), server, 30, samples=0)
        show("start: new workspace", medians([run_alphalaw(server, 30, samples=0) for _ in range(given.repeats)]))
        serve = subprocess.Popen([BIN / "alphalaw", "serve", "--port", "0", *command[-2:]], stdout=subprocess.PIPE)
        serve.stdout.readline()
        show(
            "start: with serve",
            medians([timed([*command, "--replicate", index], server) for index in range(given.repeats)]),
        )
        serve.send_signal(signal.SIGINT)
        serve.wait()
        for quick in (["--help"], ["sql", "from alpha", *command[-2:]], ["status", *command[-2:]]):
            show(f"start: {quick[0]}", medians([timed([BIN / "alphalaw", *quick]) for _ in range(given.repeats)]))


def scale(given):
    """A study is bought once at each size; the commands on the finished workspace are repeated."""
    for n in given.sizes:
        with Server(AGENTS) as server, tempfile.TemporaryDirectory() as name:
            command, workspace = study_command(Path(name), server, n, samples=0), Path(name, "workspace")
            figures = timed(command, server)
            with closing(sqlite3.connect(workspace / "prefect/prefect.db")) as states:
                recorded = "select count(*) from task_run where state_type = 'COMPLETED' and name like '%openai/a%'"
                figures["task_states_lost"] = 3 * n - states.execute(recorded).fetchone()[0]
            figures["ms_per_problem"] = 1000 * figures["whole_s"] / n
            show(f"scale {n}: run", figures | {"report_mb": (workspace / "report.html").stat().st_size / 1e6})
            for title, again in (
                ("again", command),
                *((each, [BIN / "alphalaw", each, *command[-2:]]) for each in ("analyze", "status")),
            ):
                show(f"scale {n}: {title}", medians([timed(again) for _ in range(given.repeats)]))


if __name__ == "__main__":
    rows = {row.__name__: row for row in (busy, cpu, local, start, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--arc", default="arc-challenge", help="ARC-Challenge, by name or as a file")
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000], help="for the scale row")
    parser.add_argument("--n", choices=("with", "without"), help="for busy and cpu; by default both")
    arguments = parser.parse_args()
    arguments.use_n = [arguments.n == "with"] if arguments.n else [True, False]
    for row in arguments.rows or rows:
        rows[row](arguments)
