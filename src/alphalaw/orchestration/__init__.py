"""What the flows need from Prefect, kept here so that they read as plain steps.

- `deployed` is the decorator on every flow. It checks parameters, and handles schedules, errors and Cancel.
- `form_words` makes messages name the fields of Prefect's form instead of command-line flags.
- `task_runs` runs tasks, and waits until the server has recorded them. `task_states` says how one ended.
- `run_log` writes what a run's log shows in the UI.
- `shards` splits a study over Prefect workers.
"""
