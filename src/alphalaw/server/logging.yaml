# Prefect's logging for alphalaw's processes. The terminal gets our own lines; the UI also gets Prefect's.
# A line per finished task would cost as much as the task.
version: 1
disable_existing_loggers: false

formatters:
  plain:
    format: "%(message)s"

handlers:
  console:
    class: logging.StreamHandler
    formatter: plain
  api:
    class: prefect.logging.handlers.APILogHandler

loggers:
  prefect:
    level: ERROR
    handlers: [console]
    propagate: false
  prefect.flow_runs:
    level: INFO
    handlers: [api]
    propagate: false
  prefect.task_runs:
    level: CRITICAL
    handlers: [api]
    propagate: false
  alphalaw:
    level: INFO
    handlers: [console, api]
    propagate: false
