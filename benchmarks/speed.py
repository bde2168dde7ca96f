"""Every row of docs/performance.md. Pairs take turns; medians, ranges and ratios are printed.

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

from gpu_speed import compare_with_transformers
from local_speed import ours_and_plain
from simulated.agent import Agent
from simulated.server import Server
from timing import BIN, as_hosted, run_alphalaw, run_inspect, show, show_pairs, study_command, timed

AGENTS = {"a": Agent(0.8, noise=0.3, floor=0.01)}
RIVALS = (run_alphalaw, run_inspect)


def busy(given):
    """1,000 problems at one second a reply."""
    with Server(AGENTS, latency=1) as server:
        for use_n in given.use_n:
            pairs = [[run(server, 1000, use_n=use_n) for run in RIVALS] for _ in range(given.repeats)]
            show_pairs(f"busy, n={use_n}", pairs)


def debate(given):
    """300 problems, each debated by three agents for three rounds, at one second a reply."""
    panel = {"name": "panel", "agents": 3, "steps": 3}
    settings = {"conditions": [panel], "elicitations": ["answer"], "samples": None}
    with Server(AGENTS, latency=1) as server:
        show("debate", [run_alphalaw(server, 300, **settings) for _ in range(given.repeats)])


def local(given):
    show("local", [ours_and_plain(given.arc, given.local_problems) for _ in range(given.repeats)])


def gpu(given):
    """A model of Llama-3.1-8B's shape on a GPU, or with --tiny a very small one on any device."""
    compare_with_transformers(is_tiny=given.tiny)


def start(given):
    with Server(AGENTS) as server, tempfile.TemporaryDirectory() as name:
        command = study_command(Path(name), 30, samples=0, api_base=server.url)
        show("start: new workspace", [run_alphalaw(server, 30, samples=0) for _ in range(given.repeats)])
        serve = subprocess.Popen([BIN / "alphalaw", "serve", "--port", "0", *command[-2:]], stdout=subprocess.PIPE)
        serve.stdout.readline()
        show(
            "start: with serve",
            [timed([*command, "--replicate", index], server) for index in range(given.repeats)],
        )
        serve.send_signal(signal.SIGINT)
        serve.wait()
        for quick in (["--help"], ["sql", "from alpha", *command[-2:]], ["status", *command[-2:]]):
            show(f"start: {quick[0]}", [timed([BIN / "alphalaw", *quick]) for _ in range(given.repeats)])


def scale(given):
    """A study is bought once at each size; the commands on the finished workspace are repeated."""
    for n in given.sizes:
        with Server(AGENTS) as server, tempfile.TemporaryDirectory() as name:
            command, workspace = study_command(Path(name), n, samples=0), Path(name, "workspace")
            figures = timed(command, server, env=as_hosted(server))
            with closing(sqlite3.connect(workspace / "prefect/prefect.db")) as states:
                recorded = "select count(*) from task_run where state_type = 'COMPLETED' and name like '%openai/a%'"
                figures["task_states_lost"] = 2 * n - states.execute(recorded).fetchone()[0]
            figures["ms_per_problem"] = 1000 * figures["whole_s"] / n
            show(f"scale {n}: run", [figures | {"report_mb": (workspace / "report.html").stat().st_size / 1e6}])
            for title, again in (
                ("again", command),
                *((each, [BIN / "alphalaw", each, *command[-2:]]) for each in ("analyze", "status")),
            ):
                show(f"scale {n}: {title}", [timed(again, env=as_hosted(server)) for _ in range(given.repeats)])


if __name__ == "__main__":
    rows = {row.__name__: row for row in (busy, debate, local, gpu, start, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--arc", default="arc-challenge", help="ARC-Challenge, by name or as a file")
    parser.add_argument("--local-problems", type=int, default=200, help="for the local row")
    parser.add_argument("--tiny", action="store_true", help="run the gpu row with a tiny model, which needs no GPU")
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000], help="for the scale row")
    parser.add_argument("--n", choices=("with", "without"), help="for busy; by default both")
    arguments = parser.parse_args()
    arguments.use_n = [arguments.n == "with"] if arguments.n else [True, False]
    for row in arguments.rows or rows:
        rows[row](arguments)
