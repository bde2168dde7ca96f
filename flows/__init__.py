"""The Prefect flows: the jobs that `alphalaw run` starts, and that can be started or scheduled in Prefect's UI.

- `study` measures a study. Begin here. It also holds the flow of one shard of a study.
- `analyze` builds the tables and the report from the ledger.
- `monitor` measures a study afresh, and fails if the model has become worse.
- `monitor_log` does the same for a log that another program writes.
- `scan` labels a log's new transcripts, and fails if the assistant gives in more often than before.
- `catalog` lists them all for `alphalaw serve`.

Stored deployments name a flow by its module and function, as in `alphalaw.flows.study.study_flow`, so those names must
not change. A flow's docstring is its description in the UI.
"""
