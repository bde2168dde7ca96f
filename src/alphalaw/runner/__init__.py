"""The machinery that runs a study's conversations. It does not use Prefect, so `plan` and the tests share it.

Before the first call:

- `study_setup` builds a study's conditions, routes and verifiers, and `resolved_study` adds its cells and problems.
- `resolving` chooses between that and `transcripts/`, whose problems are the conversations of a scan or a replay.
- `series` gives a study that is measured afresh its dated name.
- `pending` groups the unfinished trials by model and by shard.

For one problem:

- `conversation` is the protocol: sample, elicit, then verify and revise. Begin here.
- `steps` has its single turns, and `problem_run` holds what a problem's trials share and stores how they end.
- `trace_steps` has the turns of a trial in which the model's reasoning is cut.

For all problems:

- `fan_out` runs many at once. `budget_gate` holds new ones back near the budget, and `batch_rounds` waits for batches.
- `interrupts` stops a run without losing a reply, and `outcome` says how it ended.
"""
