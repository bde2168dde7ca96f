"""The Prefect tasks: the steps of a flow, as they show in Prefect's UI.

For each model and problem, `flows/study.py` runs three tasks, however many conditions, agents and rounds there are:

1. `sampling.sample` samples solutions, if the problem needs any.
2. `elicitation.elicit` asks for the beliefs before any feedback.
3. `verification.verify_and_revise` gets the verdicts, shows them, and asks for the beliefs again.

A scan runs only `labelling.label`, once for each conversation.

Then `flows/analyze.py` runs the tasks of `analysis`: `validate`, `tabulate` and `report`.

A task only names a step and says how it ended. The work itself is in `alphalaw.runner` and `alphalaw.analysis`.
"""
