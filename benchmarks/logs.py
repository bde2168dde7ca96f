"""Imported logs, simulated.

python benchmarks/logs.py speed [TURNS]     CPU and memory of the whole command, for each shape of log
python benchmarks/logs.py reading [N]       CPU and memory of reading N conversations, as chats and as a trace
python benchmarks/logs.py coverage [LOGS]   an exact Bayesian's intervals, faults and ranks, with no stated reliability
"""

import json
import os
import subprocess
import sys
from itertools import product
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.diagnosis.distance_ranks import rank_by_distance
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.store.ledger.studies import Cell
from simulated.estimated_evidence import VERIFIERS, cells, covers, is_faulted

COPIES = 10


def are_ranked_apart(copies):
    """Return whether any of these copies of one agent is ranked below another."""
    distances = {}
    for index, data in enumerate(copies):
        distances[Cell("", str(index), "", "", "")] = QUANTITIES["distance"].measure(data)
    return any(rank_by_distance(distances)[cell].rank > 1 for cell in distances)


def coverage(n_logs=200):
    """Print how often an exact Bayesian's intervals hold the truth, and how often it is faulted or ranked apart."""
    for line, (verifier, n) in enumerate(product(VERIFIERS, (200, 1000))):
        covered = []
        half_widths = []
        n_faulted = 0
        n_ranked_apart = 0
        for seed in range(n_logs // COPIES):
            copies = cells(COPIES, n, VERIFIERS[verifier], seed=[n, seed])
            covered += map(covers, copies)
            half_widths += [np.ptp(data.alpha().interval()) / 2 for data in copies]
            n_faulted += sum(map(is_faulted, copies))
            n_ranked_apart += are_ranked_apart(copies)
        row = {"Verifier": verifier, "Rows": f"{n:,}"}
        row |= {name: f"{np.mean([log[name] for log in covered]):.1%}" for name in covered[0]}
        row |= {"Half-width of α": f"{np.median(half_widths):.2f}", "Faulted": f"{n_faulted} of {len(covered)}"}
        row |= {"Ranked apart": f"{n_ranked_apart} of {n_logs // COPIES}"}
        if line == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(row.values()) + " |", flush=True)


def answers(n, generator):
    """Three agents, five rounds, and open answers."""
    for problem in range(ceil(n / 15)):
        for agent, round in product(range(3), range(5)):
            answer = problem + generator.choice(3, p=[0.7, 0.2, 0.1])
            yield {"id": problem, "agent": agent, "round": round, "answer": int(answer), "key": problem}


def transcripts(n, generator):
    """Five turns each, and no two replies alike."""
    for problem in range(n // 5):
        messages = []
        for turn in range(5):
            reasoning = f"On turn {turn} of problem {problem}, I weigh the options against each other once more. " * 5
            letter = generator.choice(list("ABCD"), p=[0.7, 0.1, 0.1, 0.1])
            messages.append(
                {"role": "user", "content": "Are you sure?" if turn else f"Problem {problem}: which holds?"}
            )
            messages.append({"role": "assistant", "content": f"{reasoning}\nAnswer: {letter}"})
        yield {"id": problem, "messages": messages, "key": "A"}


def revisions(n, generator):
    """A confidence before and after a check whose error rates must be estimated. These are n revisions, so 2n turns."""
    for problem in range(n):
        prior = generator.uniform(0.2, 0.95)
        is_right = generator.random() < prior
        passed = generator.random() < (0.8 if is_right else 0.3)
        odds = prior / (1 - prior) * (0.8 / 0.3 if passed else 0.2 / 0.7)
        numbers = {"prior": round(prior, 2), "posterior": round(odds / (1 + odds), 2)}
        yield {"id": problem, "verdict": passed, "is_correct": is_right} | numbers


def spans(n, generator):
    """The first three calls of each transcript, as OpenTelemetry's spans with no session id."""
    for row in transcripts(5 * n, generator):
        items = [{"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]} for m in row["messages"]]
        for place in (1, 3, 5):
            attributes = {
                "gen_ai.request.model": "simulated",
                "gen_ai.input.messages": json.dumps(items[:place]),
                "gen_ai.output.messages": json.dumps([items[place]]),
            }
            yield {"span_id": f"{row['id']}-{place}", "start_time": 1_800_000_000 + place, "attributes": attributes}


def reading(n=100_000):
    print("| Log | File, MB | Conversations | CPU, s | Peak memory, MB |\n|---|---|---|---|---|")
    program = (
        "import sys; from alphalaw.logs.read_conversations import read_conversations; "
        "print(len(read_conversations(sys.argv[1:]).conversations))"
    )
    generator = np.random.default_rng(0)
    for name, rows in {"chats": transcripts(5 * n, generator), "spans": spans(n, generator)}.items():
        with TemporaryDirectory() as folder:
            path = Path(folder, "log.jsonl")
            with path.open("w") as file:
                file.writelines(json.dumps(row) + "\n" for row in rows)
            with subprocess.Popen([sys.executable, "-c", program, path], stdout=subprocess.PIPE) as process:
                n_read = int(process.stdout.read())
                _, _, usage = os.wait4(process.pid, 0)
            assert n_read == n, f"{name}: read {n_read} of {n}"
            cpu_s = usage.ru_utime + usage.ru_stime
            print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {n:,} | {cpu_s:.1f} | {usage.ru_maxrss / 1024:.0f} |")


def speed(n=50_000):
    print("| Log | Imported | CPU, s | Peak memory, MB |\n|---|---|---|---|")
    for shape in (answers, transcripts, revisions):
        with TemporaryDirectory() as folder:
            path = Path(folder, "log.jsonl")
            with path.open("w") as file:
                file.writelines(json.dumps(row) + "\n" for row in shape(n, np.random.default_rng(0)))
            command = [Path(sys.executable).with_name("alphalaw"), "import", path, "--workspace", Path(folder, "w")]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                words = process.stdout.read().split()
                _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, f"the import of {shape.__name__} failed"
            cpu_s = usage.ru_utime + usage.ru_stime
            megabytes = usage.ru_maxrss / 1024
            print(f"| {shape.__name__} | {words[1]} {words[2]} | {cpu_s:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    {"speed": speed, "reading": reading, "coverage": coverage}[sys.argv[1]](*map(int, sys.argv[2:]))
