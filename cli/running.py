"""The commands that run flows: `run`, `analyze` and `serve`."""

import sys
from argparse import Namespace

from alphalaw.api import running as api
from alphalaw.api import serving
from alphalaw.cli.summary import print_summary
from alphalaw.cli.terminal import is_confirmed
from alphalaw.errors import InputError, UnfinishedError
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

ASKED_ABOVE_USD = 20


def study_of(given: Namespace) -> Study:
    flags = {field: value for field in given.study_fields if (value := getattr(given, field)) is not None}
    if "columns" in flags:
        if wrong := [pair for pair in flags["columns"] if "=" not in pair]:
            raise InputError(f"--column takes FIELD=NAME, such as question=prompt, not '{wrong[0]}'")
        flags["columns"] = dict(pair.split("=", 1) for pair in flags["columns"])
    prices = dict(map(_price, flags.pop("price", ())))
    return Study.load(given.file, **flags).with_prices(prices)


def _price(text: str) -> tuple[str, tuple[float, float]]:
    model, _, amounts = text.rpartition("=")
    try:
        per_input, per_output = map(float, amounts.split(","))
    except ValueError:
        raise InputError(f"--price takes MODEL=IN,OUT, such as openai/ours=0.2,0.6, not '{text}'") from None
    return model, (per_input, per_output)


def _confirm_cost(study: Study, workspace: Workspace) -> None:
    """At a terminal, a study with no budget that may cost much is run only if the user says so."""
    is_local = all(str(study.settings_of(model).id).startswith("local/") for model in study.called_models())
    if study.budget is not None or is_local or not sys.stdin.isatty():
        return
    from alphalaw.api.planning import unbudgeted_cost

    forecast = unbudgeted_cost(study, workspace)
    is_costly = forecast and forecast.high_usd > ASKED_ABOVE_USD
    if is_costly and not is_confirmed(f"This study has no budget, and needs {forecast}\nGo ahead?"):
        raise InputError("nothing was bought; give --budget to cap the cost")


def run(given: Namespace, workspace: Workspace) -> None:
    _confirm_cost(study := study_of(given), workspace)
    try:
        results = api.run(study, workspace.root)
    except UnfinishedError as error:
        if error.published:
            print_summary(workspace, [error.published])
        raise
    print_summary(workspace, [str(results.study)])


def analyze(_: Namespace, workspace: Workspace) -> None:
    api.analyze(workspace.root)
    print_summary(workspace, None)


def serve(given: Namespace, workspace: Workspace) -> None:
    def announce(address: str) -> None:
        print(f"Prefect UI: {address}\nServing {workspace.root}. Ctrl-C stops it.", flush=True)

    serving.serve(given.files, workspace, given.port, announce)
