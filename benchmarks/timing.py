"""Timing whole commands against the simulated server."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from alphalaw.study.prompts import Prompts
from simulated.agent import write_problems

HERE = Path(__file__).resolve().parent
BIN, PEERS = Path(sys.executable).parent, HERE / ".peers"
INSPECT = "inspect-ai==0.3.298"
IN_FLIGHT = 64


def timed(command, server=None, **options):
    """Seconds from the command's start. CPU includes the processes that it waited for, such as Prefect's server."""
    if server:
        server.received.clear()
    with tempfile.TemporaryFile() as log:
        before, start = psutil.cpu_times(), time.time()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        _, status, usage = os.wait4(process.pid, 0)
        figures = {
            "whole_s": time.time() - start,
            "cpu_s": usage.ru_utime + usage.ru_stime,
            "peak_mb": usage.ru_maxrss / 1024,  # Never below this process's own size, which a child inherits.
        }
        log.seek(0)
        if status:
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


def medians(runs):
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def show(title, figures):
    print(f"{title:<44}", "  ".join(f"{name} {value:.4g}" for name, value in figures.items()), flush=True)


def study_command(folder, server, n, *, samples=8, use_n=True):
    """`alphalaw run` on n problems, in a workspace inside `folder`."""
    study = {
        "models": ["openai/a"],
        "datasets": [str(write_problems(folder / "items.jsonl", n))],
        "api_base": server.url,
        "conditions": ["baseline"],
        "samples": samples,
        "concurrency": IN_FLIGHT,
        "model_settings": {"openai/a": {"batch_samples": use_n}},
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return [BIN / "alphalaw", "run", folder / "study.yaml", "--workspace", folder / "workspace"]


def run_alphalaw(server, n, **settings):
    with tempfile.TemporaryDirectory() as folder:
        return timed(study_command(Path(folder), server, n, **settings), server)


def run_inspect(server, n, *, use_n):
    if not (PEERS / "bin/inspect").exists():
        subprocess.run([BIN / "uv", "venv", "--quiet", "--clear", "--python", sys.executable, PEERS], check=True)
        install = [
            "pip",
            "install",
            "--quiet",
            "--native-tls",
            "--compile-bytecode",
            "--python",
            PEERS,
            INSPECT,
            "openai",
        ]
        subprocess.run([BIN / "uv", *install], check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "prompts.json").write_text(Prompts().model_dump_json())
        inputs = {
            "problems": write_problems(folder / "items.jsonl", n),
            "prompts": folder / "prompts.json",
            "use_n": use_n,
        }
        command = [
            PEERS / "bin/inspect",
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
