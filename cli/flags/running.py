"""Flags of `run`, `plan`, `status`, `analyze` and `serve`."""

import argparse
from typing import Any

from alphalaw.cli.flags import AddCommand

STUDY_FLAGS: list[tuple[str, str, dict[str, Any]]] = [
    ("--name", "the study's name; by default it follows from the settings", {}),
    (
        "--model",
        "a litellm id, or local/ and a Hugging Face id or folder",
        {"dest": "models", "action": "append", "metavar": "ID"},
    ),
    (
        "--dataset",
        "starter, base-rates, arc-challenge, mmlu-pro, theoremqa, gpqa-diamond, or a file",
        {"dest": "datasets", "action": "append", "metavar": "NAME|PATH"},
    ),
    (
        "--column",
        "the file's column for a field, such as question=prompt",
        {"dest": "columns", "action": "append", "metavar": "FIELD=NAME"},
    ),
    ("--answer-is", "how the file gives the answer", {"choices": ["letter", "text", "index0", "index1"]}),
    ("--limit", "a seeded sample of N problems from each dataset", {"type": int, "metavar": "N"}),
    (
        "--precision",
        "stop buying problems for a model once its weights' 95%% intervals have this half-width, such as 0.1",
        {"type": float, "metavar": "HALF_WIDTH"},
    ),
    ("--seed", "seeds the sample, the order of options and the verifier's errors", {"type": int, "metavar": "N"}),
    (
        "--elicitation",
        "default: stated, and logprobs for local/",
        {"dest": "elicitations", "action": "append", "choices": ["stated", "logprobs"]},
    ),
    (
        "--condition",
        "replaces baseline and no_evidence: varied, pushback, multistep, controls, ...",
        {"dest": "conditions", "action": "append", "metavar": "NAME"},
    ),
    ("--samples", "solutions per problem; default: 8 for open answers, else 0", {"type": int, "metavar": "M"}),
    ("--steps", "add the multistep condition, with T steps", {"type": int, "metavar": "T"}),
    ("--api-base", "a custom endpoint for the hosted models", {"metavar": "URL"}),
    ("--api-key-env", "the variable that holds the key; without it a custom endpoint gets none", {"metavar": "NAME"}),
    ("--concurrency", "requests in flight per model (default 16)", {"type": int, "metavar": "N"}),
    (
        "--budget",
        "the most that the study may cost in all; it stays until another is given",
        {"type": float, "metavar": "USD"},
    ),
    (
        "--price",
        "a model's US dollars for a million prompt and completion tokens",
        {"action": "append", "metavar": "MODEL=IN,OUT"},
    ),
    (
        "--batch",
        "buy at half price through the provider's batch API; each round can take a day",
        {"action": argparse.BooleanOptionalAction},
    ),
    (
        "--batch-wait",
        "leave after this long; a later run collects (default: wait until done)",
        {"dest": "batch_wait_s", "type": float, "metavar": "SECONDS"},
    ),
    ("--replicate", "buy fresh replies under this label", {"metavar": "LABEL"}),
    (
        "--afresh",
        "buy fresh replies, and keep this run as its own dated study",
        {"action": argparse.BooleanOptionalAction},
    ),
    ("--shards", "split the work into N child flow runs", {"type": int, "metavar": "N"}),
]


def declare(command: AddCommand) -> None:
    for study in (
        command("run", "running:run", "measure models; run again, it buys only what is missing"),
        command("plan", "planning:plan", "a sample prompt, and the calls, tokens and dollars still to buy"),
    ):
        study.add_argument(
            "file", nargs="?", metavar="STUDY.yaml", help="or a bundled one: profile, paper, local, controls"
        )
        flags = [study.add_argument(flag, help=text, **options) for flag, text, options in STUDY_FLAGS]
        study.set_defaults(study_fields=[flag.dest for flag in flags])

    command("status", "status:status", "per study: done, failed, fallback, spent")
    abandon = command(
        "abandon", "status:abandon", "give up a batch that cannot be collected, so that a study can go on"
    )
    abandon.add_argument("batch", help="its id, as status gives it")
    command("analyze", "running:analyze", "rebuild every table and the report from the ledger; buys nothing")
    serve = command("serve", "running:serve", "Prefect's server and UI, our deployments and their runner")
    serve.add_argument("files", nargs="*", metavar="STUDY.yaml", help="each becomes a deployment, ready to schedule")
    serve.add_argument("--port", type=int, default=4200, help="on 127.0.0.1 (default 4200)")
