"""Commands and their flags. Nothing heavy is imported here, so that --help is quick."""

import argparse
from importlib.metadata import version
from typing import Any, NoReturn

from alphalaw.errors import InputError

STUDY_FLAGS: list[tuple[str, str, dict[str, Any]]] = [
    ("--name", "the study's name; by default it follows from the settings", {}),
    (
        "--model",
        "a litellm id, or local/ and a Hugging Face id or folder",
        {"dest": "models", "action": "append", "metavar": "ID"},
    ),
    (
        "--dataset",
        "starter, arc-challenge, mmlu-pro, theoremqa, gpqa-diamond, or a file",
        {"dest": "datasets", "action": "append", "metavar": "NAME|PATH"},
    ),
    ("--limit", "a seeded sample of N problems from each dataset", {"type": int, "metavar": "N"}),
    ("--seed", "seeds the sample, the order of options and the verifier's errors", {"type": int, "metavar": "N"}),
    (
        "--elicitation",
        "default: stated, and logprobs for local/",
        {"dest": "elicitations", "action": "append", "choices": ["stated", "logprobs"]},
    ),
    (
        "--condition",
        "replaces baseline and no_evidence: multistep, k4, k8, k16, controls, ...",
        {"dest": "conditions", "action": "append", "metavar": "NAME"},
    ),
    ("--samples", "solutions per problem; default: 8 for open answers, else 0", {"type": int, "metavar": "M"}),
    ("--steps", "add the multistep condition, with T steps", {"type": int, "metavar": "T"}),
    ("--api-base", "a custom endpoint for the hosted models", {"metavar": "URL"}),
    ("--api-key-env", "the variable that holds the key; without it a custom endpoint gets none", {"metavar": "NAME"}),
    ("--concurrency", "requests in flight per model (default 16)", {"type": int, "metavar": "N"}),
    ("--budget", "the most that the study may cost in all", {"type": float, "metavar": "USD"}),
    ("--replicate", "buy fresh replies under this label", {"metavar": "LABEL"}),
    (
        "--afresh",
        "buy fresh replies, and keep this run as its own dated study",
        {"action": argparse.BooleanOptionalAction},
    ),
    ("--shards", "split the work into N child flow runs", {"type": int, "metavar": "N"}),
]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def parser() -> Parser:
    root = Parser(prog="alphalaw", description="Measure how language models revise their beliefs.")
    root.add_argument("--version", action="version", version=version("alphalaw"))
    commands = root.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument("--workspace", metavar="DIR", help="default: $ALPHALAW_WORKSPACE, else ./alphalaw-workspace")
        added.set_defaults(handler=handler)
        return added

    for study in (
        command("run", "running:run", "measure models; run again, it buys only what is missing"),
        command("plan", "planning:plan", "a sample prompt, and the calls, tokens and dollars still to buy"),
    ):
        study.add_argument("file", nargs="?", metavar="STUDY.yaml", help="or a built-in study: paper, local, controls")
        flags = [study.add_argument(flag, help=text, **options) for flag, text, options in STUDY_FLAGS]
        study.set_defaults(study_fields=[flag.dest for flag in flags])

    command("status", "status:status", "per study: done, failed, fallback, spent")
    show = command("show", "showing:show", "a problem's conversations, with what was parsed from them")
    show.add_argument("problem_id")
    _filters(show, "study", "model", "dataset", "elicitation", "condition")
    command("analyze", "running:analyze", "rebuild every table and the report from the ledger; buys nothing")
    report = command("report", "sharing:report", "print the report's path and open it")
    report.add_argument("--study", metavar="NAME", help="write a report of this study alone")
    sql = command("sql", "querying:sql", "query results.duckdb")
    sql.add_argument("query")
    sql.add_argument("--format", choices=["table", "csv", "json"], default="table")
    export = command("export", "sharing:export", "write tables as CSV, Parquet or LaTeX")
    export.add_argument("tables", nargs="*", metavar="TABLE", help="default: every analysis table")
    export.add_argument("--format", choices=["csv", "parquet", "latex"], default="csv")
    export.add_argument("--output", metavar="DIR", help="default: export/ in the workspace")
    _filters(export, "study")
    serve = command("serve", "running:serve", "Prefect's server and UI, our deployments and their runner")
    serve.add_argument("files", nargs="*", metavar="STUDY.yaml", help="each becomes a deployment, ready to schedule")
    serve.add_argument("--port", type=int, default=4200, help="on 127.0.0.1 (default 4200)")
    imported = command("import", "running:import_file", "analyse revisions recorded elsewhere")
    imported.add_argument("file")
    imported.add_argument("--name", help="the study's name; by default the file's stem")
    _judging(
        command("compare", "judging:compare", "the difference in α and τ between two models, studies or conditions"),
        command("check", "judging:check", "exit with status 3 unless a study keeps to the given limits"),
    )
    return root


def _filters(command: argparse.ArgumentParser, *kinds: str) -> None:
    for kind in kinds:
        command.add_argument(f"--{kind}", metavar="NAME", help=f"only this {kind}")


def _judging(compare: argparse.ArgumentParser, check: argparse.ArgumentParser) -> None:
    compare.add_argument("a", metavar="A", help="a name, or pairs such as study=march,model=gpt-5.2")
    compare.add_argument("b", metavar="B", help="the difference is B less A")
    _filters(compare, "study", "model", "dataset", "elicitation", "condition")
    compare.add_argument("--format", choices=["table", "json"], default="table")
    check.add_argument("study", nargs="?", help="default: the one run last")
    check.add_argument("--alpha-min", type=float, metavar="X", help="the least that α may be")
    check.add_argument("--alpha-max", type=float, metavar="X", help="the most that α may be")
    check.add_argument("--baseline", metavar="STUDY", help="α may not have moved from this study")
    check.add_argument("--max-shift", type=float, metavar="X", help="a move this small is let pass (default 0.05)")
    check.add_argument("--max-fallback-rate", type=float, metavar="X", help="a share, from 0 to 1")
    _filters(check, "model", "dataset")
