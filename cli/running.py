"""`run`, `plan`, `analyze` and `serve`."""

import sys

import alphalaw
from alphalaw.api import serving
from alphalaw.cli.commands import WorkspaceFlag
from alphalaw.cli.study_flags import NO_FLAGS, StudyFlags
from alphalaw.cli.terminal import is_confirmed, paragraph, print_records, print_summary, say
from alphalaw.errors import InputError, UnfinishedError
from alphalaw.report.numbers import money
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

ASKED_ABOVE_USD = 20


def run(file: str | None = None, /, *, flags: StudyFlags = NO_FLAGS, workspace: WorkspaceFlag = None) -> None:
    """
    Args:
        file: A study file, or a bundled study: profile, sources, debate, paper, local or controls.
    """
    _confirm_cost(study := flags.applied_to(file), Workspace.at(workspace))
    try:
        print_summary(workspace, alphalaw.run(study, workspace).study)
    except UnfinishedError as error:
        if error.published:
            print_summary(workspace, error.published)
        raise


def _confirm_cost(study: Study, workspace: Workspace) -> None:
    """At a terminal, a study with no budget that may cost much is run only if the user says so."""
    is_free = not any(map(study.is_hosted, study.called_models()))
    if study.budget is not None or is_free or not (sys.stdin and sys.stdin.isatty()):
        return
    from alphalaw.api.planning import unbudgeted_cost

    forecast = unbudgeted_cost(study, workspace)
    is_costly = forecast and forecast.high_usd > ASKED_ABOVE_USD
    if is_costly and not is_confirmed(f"This study has no budget, and needs {forecast}\nGo ahead?"):
        raise InputError("nothing was bought; give --budget to cap the cost")


def plan(file: str | None = None, /, *, flags: StudyFlags = NO_FLAGS, workspace: WorkspaceFlag = None) -> None:
    """
    Args:
        file: A study file, or a bundled study: profile, sources, debate, paper, local or controls.
    """
    planned = alphalaw.plan(flags.applied_to(file), workspace)
    say(f"{planned.preview()}\n\nStill to buy for study '{planned.study}':\n")
    print_records(
        [
            {"model": row["model"], "": row["kind"]}
            | {name.replace("_", " "): row[name] for name in ("calls", "prompt_tokens", "completion_tokens")}
            | {"dollars": "unknown" if row["cost_usd"] is None else money(row["cost_usd"])}
            for row in planned.rows
        ]
    )
    say()
    for note in planned.notes:
        paragraph(note)


def analyze(*, workspace: WorkspaceFlag = None) -> None:
    print_summary(workspace, *reversed(alphalaw.analyze(workspace).studies))


def serve(*files: str, port: int = 4200, workspace: WorkspaceFlag = None) -> None:
    """
    Args:
        files: Study files. Each becomes a deployment, ready to schedule.
        port: On 127.0.0.1.
    """
    place = Workspace.at(workspace)
    serving.serve(
        files, place, port, lambda address: say(f"Prefect UI: {address}\nServing {place.root}. Ctrl-C stops it.")
    )
