"""The list of commands, in the order of `alphalaw --help`.

A command's module is imported only when the command is run, so that --help and quick commands start at once.
"""

from dataclasses import dataclass
from importlib.metadata import version

from cyclopts import App, Parameter


@dataclass(frozen=True)
class Command:
    """One command of `alphalaw`."""

    name: str
    """What the user types."""
    function: str
    """`module:function` within this package. The function's parameters are the command's flags."""
    summary: str
    """Its line in --help."""


COMMANDS = (
    Command("run", "running:run", "Measure models. Run again, it buys only what is missing."),
    Command("plan", "running:plan", "A sample prompt, and the calls, tokens and dollars still to buy."),
    Command("status", "workspace:status", "For each study: done, failed, fallback and spent."),
    Command("abandon", "workspace:abandon", "Give up a batch that cannot be collected, so that a study can go on."),
    Command("analyze", "running:analyze", "Rebuild every table and the report from the ledger. Buys nothing."),
    Command("serve", "running:serve", "Prefect's server and UI, our deployments and their runner."),
    Command("problems", "problems:problems", "Show how a dataset is read, before paying for it."),
    Command("import", "importing:import_file", "Analyse a log that another program wrote, or restore a bundle."),
    Command("show", "showing:show", "Conversations, with what was read from them."),
    Command("report", "reading:report", "Print the report's path and open it."),
    Command("sql", "reading:sql", "Query results.duckdb."),
    Command("export", "reading:export", "Write tables and figures for a paper, or the raw tables."),
    Command("compare", "comparing:compare", "How two models, studies or conditions differ."),
    Command("check", "comparing:check", "Check limits or a baseline. Exits with 3 on failure, and 4 if inconclusive."),
    Command("bundle", "workspace:bundle", "Write a study, replies included, to one file for someone else."),
    Command("delete", "workspace:delete", "Remove a study. Its paid replies are kept."),
)

app = App(
    name="alphalaw",
    help="Measure how language models revise their beliefs.",
    version=lambda: version("alphalaw"),
    help_format="plaintext",
    default_parameter=Parameter(negative=(), allow_repeating=True),
)
for position, command in enumerate(COMMANDS):
    app.command(f"alphalaw.cli.{command.function}", name=command.name, help=command.summary, sort_key=position)
