"""Where the numbers come from."""

import json

from alphalaw.report.blocks import Section, Texts, grid
from alphalaw.report.data import ReportData
from alphalaw.report.numbers import money
from alphalaw.store.results.table import Record
from alphalaw.study.prompts import PARAPHRASES


def section(data: ReportData) -> Section:
    settings, versions = json.loads(data.about["settings"]), json.loads(data.about["versions"])
    prompts = {name: text for name, text in settings.items() if name.partition(".")[0] in ("prompts", *PARAPHRASES)}
    prompts |= {
        name: json.dumps(own, indent=2, ensure_ascii=False)
        for name, own in settings.items()
        if name.startswith("condition '")
    }
    shown = [
        {"setting": name, "value": value if isinstance(value, str) else json.dumps(value)}
        for name, value in settings.items()
        if name not in prompts and value not in (None, "", {})
    ]
    tokens = {"Calls": "n_calls", "Prompt tokens": "prompt_tokens", "Completion tokens": "completion_tokens"}
    return Section(
        "Provenance",
        f"First run on {data.about['created_at']:%Y-%m-%d}; "
        f"{data.about['n_finished']:,} of {data.about['n_planned']:,} "
        f"trials are finished. Last run with {', '.join(f'{name} {number}' for name, number in versions.items())}.",
        [
            grid("Settings.", "settings", shown, {"Setting": "setting", "Value": "value"}),
            Texts("Prompts and conditions", [(name, text) for name, text in sorted(prompts.items()) if text]),
            grid(
                "Datasets.",
                "datasets",
                data.rows("datasets"),
                {
                    "Dataset": "dataset",
                    "Source": "source",
                    "Revision or SHA-256": "revision",
                    "Problems": "n_problems",
                    "Skipped rows": _skipped,
                },
            ),
            grid(
                "What this study bought. Replies that another study paid for are not counted.",
                "spending",
                data.select("spending"),
                {
                    "Model": "model",
                    **tokens,
                    "Cost": _cost,
                    "Possibly billed too": lambda row: money(row["charged_usd"]),
                },
            ),
        ],
    )


def _skipped(row: Record) -> str:
    return "; ".join(f"{count}: {reason}" for reason, count in json.loads(row["skipped"]).items())


def _cost(row: Record) -> str:
    if row["cost_usd"] is None:
        return "unknown"
    return money(row["cost_usd"]) + (f", and {row['n_unpriced']} calls of unknown cost" if row["n_unpriced"] else "")
