"""The list of commands. Each is a function, whose parameters are its flags and whose docstring is its help."""

from importlib.metadata import version
from typing import Annotated

from cyclopts import App, Parameter

from alphalaw.errors import InputError

WorkspaceFlag = Annotated[str | None, Parameter(help="By default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.")]
Whole = Annotated[int | None, Parameter(converter=lambda _, tokens: int(tokens[-1].value))]
"""cyclopts would round a fraction."""
COMMANDS = {
    "run": ("running:run", "Measure models. Run again, it buys only what is missing."),
    "plan": ("running:plan", "A sample prompt, and the calls, tokens and dollars still to buy."),
    "status": ("workspace:status", "For each study: done, failed, fallback and spent."),
    "abandon": ("workspace:abandon", "Give up a batch that cannot be collected, so that a study can go on."),
    "analyze": ("running:analyze", "Rebuild every table and the report from the ledger. Buys nothing."),
    "serve": ("running:serve", "Prefect's server and UI, our deployments and their runner."),
    "problems": ("problems:problems", "Show how a dataset is read, before paying for it."),
    "import": ("importing:import_file", "Analyse a log that another program wrote, or restore a bundle."),
    "show": ("showing:show", "Conversations, with what was read from them."),
    "report": ("reading:report", "Print the report's path and open it."),
    "sql": ("reading:sql", "Query results.duckdb."),
    "export": ("reading:export", "Write tables and figures for a paper, or the raw tables."),
    "compare": ("comparing:compare", "How two models, studies or conditions differ."),
    "check": ("comparing:check", "Check limits or a baseline. Exits with 3 on failure, and 4 if inconclusive."),
    "bundle": ("workspace:bundle", "Write a study, replies included, to one file for someone else."),
    "delete": ("workspace:delete", "Remove a study. Its paid replies are kept."),
}

app = App(
    name="alphalaw",
    help="Measure how language models revise their beliefs.",
    version=lambda: version("alphalaw"),
    help_format="plaintext",
    default_parameter=Parameter(negative=(), allow_repeating=True),
)
for place, (name, (function, summary)) in enumerate(COMMANDS.items()):
    # A command's module is loaded only when it is called.
    app.command(f"alphalaw.cli.{function}", name=name, help=summary, sort_key=place)


def pairs(flag: str, form: str, given: list[str] | None) -> dict[str, str]:
    """The values of a repeated flag of the form NAME=VALUE."""
    if wrong := [text for text in given or () if "=" not in text]:
        raise InputError(f"{flag} takes {form}, not '{wrong[0]}'")
    return dict(text.split("=", 1) for text in given or ())
