"""The commands `run`, `plan`, `analyze` and `serve`."""

import sys

import alphalaw
from alphalaw.api import serving
from alphalaw.cli.flags import WorkspaceFlag
from alphalaw.cli.study_flags import NO_FLAGS, StudyFlags
from alphalaw.cli.terminal import confirm, print_line, print_paragraph, print_summary, print_table
from alphalaw.errors import InputError, UnfinishedError
from alphalaw.report.numbers import money
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

CONFIRM_ABOVE_USD = 20
"""At a terminal, a study with no budget that may cost more than this is run only if the user agrees."""


def run(file: str | None = None, /, *, flags: StudyFlags = NO_FLAGS, workspace: WorkspaceFlag = None) -> None:
    """Run a study, and print its summary.

    Args:
        file: A study file, or the name of a bundled study: profile, sources, debate, judge, rag, thinking, paper,
            local or controls. The flags override its settings.
    """
    run_and_summarise(flags.load_study(file), workspace)


def run_and_summarise(study: Study, workspace: str | None) -> None:
    """Run a study once the user has agreed to any high cost, and print its summary."""
    _confirm_cost(study, Workspace.at(workspace))
    try:
        results = alphalaw.run(study, workspace)
    except UnfinishedError as error:
        # What was measured before the study stopped is shown too.
        if error.published:
            print_summary(workspace, error.published)
        raise
    print_summary(workspace, results.study)


def _confirm_cost(study: Study, workspace: Workspace) -> None:
    """Ask before running an expensive study that has no budget, and raise an `InputError` if the user declines."""
    is_paid = any(study.is_hosted(model) for model in study.called_models())
    is_interactive = sys.stdin is not None and sys.stdin.isatty()
    if study.budget is not None or not is_paid or not is_interactive:
        return
    # This loads the providers' price lists, which takes seconds.
    from alphalaw.api.planning import forecast_without_budget

    forecast = forecast_without_budget(study, workspace)
    if forecast is None or forecast.high_usd <= CONFIRM_ABOVE_USD:
        return
    if not confirm(f"This study has no budget, and needs {forecast}\nGo ahead?"):
        raise InputError("The study was not started, and nothing was spent. Use --budget to limit its cost.")


def plan(file: str | None = None, /, *, flags: StudyFlags = NO_FLAGS, workspace: WorkspaceFlag = None) -> None:
    """Print a study's sample conversations, and the calls and the cost that it still needs.

    Args:
        file: A study file, or the name of a bundled study: profile, sources, debate, judge, rag, thinking, paper,
            local or controls. The flags override its settings.
    """
    print_plan(flags.load_study(file), workspace)


def print_plan(study: Study, workspace: str | None) -> None:
    """Print what running a study would send and cost."""
    study_plan = alphalaw.plan(study, workspace)
    print_line(f"{study_plan.preview()}\n\nStudy '{study_plan.study}' still needs these calls:\n")
    rows = []
    for row in study_plan.rows:
        dollars = "unknown" if row.cost_usd is None else money(row.cost_usd)
        rows.append([row.model, row.kind, row.calls, row.prompt_tokens, row.completion_tokens, dollars])
    if rows:
        print_table(["model", "", "calls", "prompt tokens", "completion tokens", "dollars"], rows)
    print_line()
    for note in study_plan.notes:
        print_paragraph(note)


def analyze(*, workspace: WorkspaceFlag = None) -> None:
    """Rebuild the tables and the report, and print each study's summary, with the latest last."""
    results = alphalaw.analyze(workspace)
    print_summary(workspace, *reversed(results.studies))


def serve(*files: str, port: int = 4200, workspace: WorkspaceFlag = None) -> None:
    """Serve Prefect's UI until the user stops it.

    Args:
        files: Study files. Each becomes a deployment, which you can run or schedule in the UI.
        port: The port of the UI. It listens on 127.0.0.1 only.
    """
    folder = Workspace.at(workspace)

    def announce(address: str) -> None:
        print_line(f"Prefect UI: {address}\nServing {folder.root}. Press Ctrl-C to stop.")

    serving.serve(files, folder, port, on_ready=announce)
