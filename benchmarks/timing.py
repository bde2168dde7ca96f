"""Timing whole commands against the simulated server."""

import json
import os
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from alphalaw.study.prompts import Prompts
from simulated.agent import write_problems

HERE = Path(__file__).resolve().parent
BIN = Path(sys.executable).parent
IN_FLIGHT = 64
POLL_S = 0.2


def timed(command, server=None, **options):
    """Seconds from the command's start. CPU and memory are those of all its processes, read five times a second."""
    if server:
        server.received.clear()
    cpu_s, largest, together = {}, 0, 0
    with tempfile.TemporaryFile() as log:
        before, start = psutil.cpu_times(), time.time()
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        while not psutil.wait_procs([process], POLL_S)[0]:
            sizes = []
            for each in (process, *process.children(recursive=True)):
                with suppress(psutil.Error):
                    cpu_s[each.pid] = sum(each.cpu_times()[:2])
                    sizes.append(each.memory_info().rss / 1e6)
            largest, together = max(largest, *sizes, 0), max(together, sum(sizes))
        figures = {"whole_s": time.time() - start, "cpu_s": sum(cpu_s.values())}
        figures |= {"largest_mb": largest, "all_processes_mb": together}
        log.seek(0)
        if process.returncode:
            raise RuntimeError(log.read().decode()[-3000:])
    after = psutil.cpu_times()
    figures["steal"] = (getattr(after, "steal", 0) - getattr(before, "steal", 0)) / (sum(after) - sum(before))
    if server and server.received:
        first, last = server.received[0].at, server.received[-1].at
        figures |= {
            "calls": len(server.received),
            "first_request_s": first - start,
            "last_reply_s": last + server.latency - start,
        }
        if server.latency:
            figures["capacity_used"] = (
                len(server.received) * server.latency / IN_FLIGHT / (last + server.latency - first)
            )
    return figures


def show(title, runs):
    """Each figure's median over the runs, with its range."""
    figures = {name: sorted(run[name] for run in runs) for name in runs[0]}
    told = (f"{name} {statistics.median(all):.4g} ({all[0]:.4g} to {all[-1]:.4g})" for name, all in figures.items())
    print(f"{title}:", "; ".join(told), flush=True)


def show_pairs(title, pairs):
    """Each pair is a run of ours and Inspect's run that followed it."""
    show(f"{title}, alphalaw", [ours for ours, _ in pairs])
    show(f"{title}, Inspect", [theirs for _, theirs in pairs])
    compared = ("whole_s", "cpu_s", "all_processes_mb", "first_request_s")
    show(f"{title}, ratio", [{name: ours[name] / theirs[name] for name in compared} for ours, theirs in pairs])


def study_command(folder, n, *, use_n=True, **settings):
    """`alphalaw run` on n problems, in a workspace inside `folder`."""
    study = {
        "models": ["openai/a"],
        "datasets": [str(write_problems(folder / "items.jsonl", n))],
        "conditions": ["baseline"],
        "samples": 8,
        "concurrency": IN_FLIGHT,
        "model_settings": {"openai/a": {"batch_samples": use_n}},
    }
    (folder / "study.yaml").write_text(json.dumps(study | settings))
    return [BIN / "alphalaw", "run", folder / "study.yaml", "--workspace", folder / "workspace"]


def as_hosted(server):
    """With the address in the environment and not in the study, litellm makes every request, as for a hosted model."""
    return os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}


def run_alphalaw(server, n, **settings):
    with tempfile.TemporaryDirectory() as folder:
        return timed(study_command(Path(folder), n, **settings), server, env=as_hosted(server))


def run_inspect(server, n, *, use_n):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "prompts.json").write_text(Prompts().model_dump_json())
        inputs = {
            "problems": write_problems(folder / "items.jsonl", n),
            "prompts": folder / "prompts.json",
            "use_n": use_n,
        }
        command = [
            BIN / "inspect",
            "eval",
            "inspect_task.py",
            "--model",
            "openai-api/simulated/a",
            "--log-dir",
            folder,
        ]
        command += [
            "--max-connections",
            IN_FLIGHT,
            "--max-samples",
            2 * IN_FLIGHT,
            "--display",
            "none",
            "--log-buffer",
            1000,
        ]
        command += ["--no-log-realtime", "--no-log-model-api", "--ctl-server", "false"]
        command += [part for key, value in inputs.items() for part in ("-T", f"{key}={value}")]
        figures = timed(
            command, server, cwd=HERE, env=os.environ | {"SIMULATED_BASE_URL": server.url, "SIMULATED_API_KEY": "none"}
        )
    if figures.get("calls") != n * (3 if use_n else 10):
        raise RuntimeError(f"Inspect did not run the whole protocol: {figures}")
    return figures
