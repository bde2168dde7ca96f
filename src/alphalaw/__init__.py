"""Measure how language models revise their beliefs.

The names in `__all__` are the whole public library. docs/library.md shows how to use them, and docs/architecture.md
is a tour of the packages.

The modules beside this one are used by every package:

- `errors`: the errors that are explained to the user.
- `workspace`: the paths of the ledger, the results and the report.
- `digest`: stable hashes, for ids and seeded choices.
- `redaction`: taking API keys and passwords out of text.
- `activity`: progress bars and notices of slow work.
- `offline`: switching off the telemetry of our dependencies.
- `garbage_collection`: pausing the collector to speed up imports and large reads.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from alphalaw.errors import AlphalawError, InputError, UnfinishedError
from alphalaw.redaction import clean_log_record
from alphalaw.stats.censored import censored
from alphalaw.stats.controller import Controller, Correction
from alphalaw.stats.estimate import Estimate
from alphalaw.stats.law import fixed_point, hilbert_distance, kl_divergence, regime, update
from alphalaw.stats.least_squares import pooled, within
from alphalaw.stats.regression import regress
from alphalaw.stats.revisions import Revisions
from alphalaw.stats.two_coefficients import Tau, tau

if TYPE_CHECKING:
    from alphalaw.api.bundling import bundle, restore
    from alphalaw.api.comparing import check, compare
    from alphalaw.api.datasets import problems
    from alphalaw.api.deleting import delete
    from alphalaw.api.importing import import_log
    from alphalaw.api.planning import Plan, plan
    from alphalaw.api.results import Results
    from alphalaw.api.reviewing import review
    from alphalaw.api.running import analyze, run, run_async
    from alphalaw.api.transcripts import replay, scan
    from alphalaw.logs.recorder import Recorder
    from alphalaw.protocol.verifiers.verdict import Case, Verdict
    from alphalaw.study.conditions import Condition
    from alphalaw.study.settings import Study

logging.getLogger("alphalaw").addFilter(clean_log_record)

_MODULE_BY_LAZY_NAME = {
    "Case": "alphalaw.protocol.verifiers.verdict",
    "Condition": "alphalaw.study.conditions",
    "Plan": "alphalaw.api.planning",
    "Study": "alphalaw.study.settings",
    "Verdict": "alphalaw.protocol.verifiers.verdict",
    "analyze": "alphalaw.api.running",
    "check": "alphalaw.api.comparing",
    "compare": "alphalaw.api.comparing",
    "plan": "alphalaw.api.planning",
    "run": "alphalaw.api.running",
    "run_async": "alphalaw.api.running",
    "scan": "alphalaw.api.transcripts",
    "replay": "alphalaw.api.transcripts",
    "import_log": "alphalaw.api.importing",
    "Recorder": "alphalaw.logs.recorder",
    "problems": "alphalaw.api.datasets",
    "Results": "alphalaw.api.results",
    "bundle": "alphalaw.api.bundling",
    "delete": "alphalaw.api.deleting",
    "restore": "alphalaw.api.bundling",
    "review": "alphalaw.api.reviewing",
}
"""Names that are imported on first use, because their modules load DuckDB or Prefect."""

__all__ = [
    "AlphalawError",
    "Case",
    "Condition",
    "Controller",
    "Correction",
    "Estimate",
    "InputError",
    "Plan",
    "Recorder",
    "Results",
    "Revisions",
    "Study",
    "Tau",
    "UnfinishedError",
    "Verdict",
    "analyze",
    "bundle",
    "censored",
    "check",
    "compare",
    "delete",
    "fixed_point",
    "hilbert_distance",
    "import_log",
    "kl_divergence",
    "plan",
    "pooled",
    "problems",
    "regime",
    "regress",
    "replay",
    "restore",
    "review",
    "run",
    "run_async",
    "scan",
    "tau",
    "update",
    "within",
]


def __getattr__(name: str) -> Any:
    """Import a lazy name's module when the name is first used."""
    if name not in _MODULE_BY_LAZY_NAME:
        raise AttributeError(f"module 'alphalaw' has no attribute '{name}'")
    return getattr(import_module(_MODULE_BY_LAZY_NAME[name]), name)
