"""What a study will cost, what a run has cost, and how many problems are worth paying for.

- `spending` wraps a run: it states the estimate, runs the trials and states the bill. Begin here.
- `quote` counts the calls that a study still needs, by walking its protocol with `made_up_replies`.
- `model_quote` turns one model's calls into tokens and dollars, with `token_estimates`.
- `forecast` sums a quote up for the user, and `bill` reports on it while the study runs.
- `precision` grows a study block by block under `--precision`, until its `precision_target` says to stop.
- `batch_notes` is what `plan` says about batches.

The budget itself is enforced by the ledger's claims, and `runner/budget_gate.py` paces a run that is near it.
"""
