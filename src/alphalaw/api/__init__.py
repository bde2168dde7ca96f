"""The functions and classes that programs and notebooks use. The command line in cli/ is built on them too.

`alphalaw/__init__.py` exports the public ones.

- `running`: `run`, `run_async` and `analyze`.
- `planning`: `plan`, which estimates a study's calls and cost.
- `datasets`: `problems`, which shows how a dataset is read.
- `importing`: `import_log`.
- `transcripts`: `scan` and `replay`.
- `reviewing`: `review`, which checks a scan's labeller against a person.
- `results`: `Results`, which reads tables, conversations and reports, and exports them.
- `comparing`: `compare` and `check`.
- `bundling`: `bundle` and `restore`.
- `deleting`: `delete`.
- `serving`: Prefect's UI and the deployments, for `alphalaw serve`.
- `publishing` rebuilds the tables without a flow, and `event_loops` lets a flow run inside a notebook.

Prefect, pandas and the analysis take seconds to load, so these modules import them only where they are needed.
"""
