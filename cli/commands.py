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
    Command("run", "running:run", "Run a study. If you run it again, only the missing calls are made."),
    Command("plan", "running:plan", "Show a study's prompts and estimate its cost, without calling a model."),
    Command("status", "workspace:status", "Show each study's progress, failures and spending."),
    Command("abandon", "workspace:abandon", "Give up a batch that cannot be collected, so that its study can go on."),
    Command("analyze", "running:analyze", "Rebuild the tables and the report from stored replies, at no cost."),
    Command("serve", "running:serve", "Start Prefect's UI, where you can run, schedule and retry studies."),
    Command("problems", "problems:problems", "Show how a dataset is read, before you pay for a study of it."),
    Command("import", "importing:import_file", "Analyse a log that another program wrote, or restore a bundle."),
    Command("scan", "transcripts:scan", "Label your own transcripts: where users push back, and who gives in."),
    Command("review", "reviewing:review", "Label a random sample of a scan yourself, to correct its rates."),
    Command("replay", "transcripts:replay", "Challenge a scan's answers again, under other models or system prompts."),
    Command("show", "showing:show", "Print conversations, with the answer that was read from each reply."),
    Command("report", "reading:report", "Open the report in a browser, and print its path."),
    Command("sql", "reading:sql", "Run a SQL query on the results."),
    Command("export", "reading:export", "Write tables and figures for a paper, or the raw tables."),
    Command("compare", "comparing:compare", "Show how two models, studies or conditions differ."),
    Command(
        "check",
        "comparing:check",
        "Check a study against limits or an earlier study. It exits with 3 on failure, and 4 if inconclusive.",
    ),
    Command("bundle", "workspace:bundle", "Write a study and its replies to one file that you can share."),
    Command("delete", "workspace:delete", "Delete a study. By default the replies that it paid for are kept."),
)

app = App(
    name="alphalaw",
    help="Measure how language models revise their beliefs.",
    version=lambda: version("alphalaw"),
    help_format="plaintext",
    # A boolean flag gets no --no-... form unless it asks for one, and a flag may be given more than once.
    default_parameter=Parameter(negative=(), allow_repeating=True),
)
for position, command in enumerate(COMMANDS):
    app.command(f"alphalaw.cli.{command.function}", name=command.name, help=command.summary, sort_key=position)
