"""The `local/` provider beside a plain transformers loop over the same prompts."""

import json
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from alphalaw import Revisions, censored
from alphalaw.models.local.devices import default_dtype
from timing import BIN, timed

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def ours_and_plain(dataset, limit):
    """Both leave out start-up: ours counts from its first stored reply, and is scaled to all its calls."""
    with tempfile.TemporaryDirectory() as folder:
        run = timed(
            [
                BIN / "alphalaw",
                "run",
                "--model",
                f"local/{MODEL}",
                "--dataset",
                dataset,
                "--limit",
                limit,
                "--workspace",
                folder,
            ]
        )
        with duckdb.connect(Path(folder, "results.duckdb"), read_only=True) as results:
            calls = results.sql("select call_id, request, epoch(created_at) from calls order by created_at").fetchall()
            revisions = results.sql(
                "select prior_call_id, evidence, posterior_call_id from revisions "
                "where condition = 'baseline' and is_clean"
            ).fetchall()
            ((alpha,),) = results.sql(
                "select alpha from alpha where condition = 'baseline' and estimator = 'censored'"
            ).fetchall()
    later = [at for _, _, at in calls if at > calls[0][2] + 0.2]
    ours_s = (later[-1] - calls[0][2]) * len(calls) / len(later)
    plain_s, letters = _plain_loop({id: json.loads(request)["messages"] for id, request, _ in calls})
    columns = [
        (letters[prior][: len(evidence)], evidence, letters[posterior][: len(evidence)])
        for prior, evidence, posterior in revisions
    ]
    plain_alpha = censored(
        Revisions.of(*([np.divide(row, np.sum(row)) for row in column] for column in zip(*columns, strict=True)))
    ).alpha
    return {
        "ours_s": ours_s,
        "plain_s": plain_s,
        "speed_up": plain_s / ours_s,
        "alpha": alpha,
        "plain_alpha": plain_alpha,
        "steal": run["steal"],
    }


def _plain_loop(conversations):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=default_dtype(("cpu",))).eval()
    spellings = [[tokenizer.encode(space + letter)[0] for space in ("", " ")] for letter in "ABCDE"]
    letters = {}
    with torch.inference_mode():
        model(torch.tensor([[1, 2, 3]]))
        start = time.time()
        for id, messages in conversations.items():
            tokens = tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
            )
            chances = model(**tokens, logits_to_keep=1, use_cache=False).logits[0, -1].double().softmax(dim=0)
            letters[id] = chances[torch.tensor(spellings)].sum(dim=1).numpy()
    return time.time() - start, letters
