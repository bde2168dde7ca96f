"""Finding or starting the Prefect server that the flows report to, and everything that `alphalaw serve` adds to it.

For every command that runs a flow:

- `session` picks a server, and starts one if there is none. Begin here.
- `users_server` finds a server that the user has configured, and `address` finds this workspace's `serve`.
- `process` is the child process that runs a server of our own, with the settings of `environment` and `database`.

Only for `alphalaw serve`:

- `deployments` registers the flows, with the help of `saved_settings`. `flow_runs` then starts and stops their runs.
- `schedules` completes the parameters of scheduled runs, and skips runs that were missed.
- `middleware` wraps Prefect's web application. It passes forms to `submissions`, which uses `parameter_checks`.
"""
