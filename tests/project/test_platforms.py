"""alphalaw behaves on platforms and Python versions other than the one that runs these tests."""

import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from alphalaw import InputError
from alphalaw.models.local import weights
from harness import ROOT


def test_a_command_leaves_no_semaphore_behind():
    """Python 3.14 starts processes by a fork server, as this does, and then tracks every semaphore."""
    script = """
import multiprocessing
from alphalaw.activity import progress_bar
from alphalaw.cli import main

def execute():
    with progress_bar(leave=False, delay=60):
        return 0

multiprocessing.set_start_method("forkserver")
main.execute = execute
main.main()
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert finished.stderr == ""


def test_an_intel_mac_installs_without_torch_and_is_told_why_local_models_do_not_run(monkeypatch):
    local = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["local"]
    (torch,) = (Requirement(line) for line in local if line.startswith("torch"))
    platforms = [("darwin", "x86_64"), ("darwin", "arm64"), ("linux", "x86_64")]
    is_installed = [torch.marker.evaluate({"sys_platform": name, "platform_machine": cpu}) for name, cpu in platforms]
    assert is_installed == [False, True, True]

    monkeypatch.setattr(weights, "find_spec", lambda _: None)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(InputError, match="no current build for Intel Macs"):
        weights.require_local_extra("someone/model")
