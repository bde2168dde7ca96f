# Deployments for a team's own Prefect server. Every worker needs alphalaw installed, and in its environment:
# ALPHALAW_LEDGER_URL (PostgreSQL), ALPHALAW_WORKSPACE (any local folder) and the models' API keys.
#   prefect worker start --pool alphalaw --type process
#   prefect deploy --all --prefect-file deployments/prefect.yaml
name: alphalaw

# The flows are imported from the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  - name: study
    entrypoint: alphalaw.flows.study.study_flow
    work_pool: &pool
      name: alphalaw
  - name: profile
    entrypoint: alphalaw.flows.study.study_flow
    work_pool: *pool
    parameters:
      study: {name: profile, conditions: [varied, varied_hidden]}
  - name: sources
    entrypoint: alphalaw.flows.study.study_flow
    work_pool: *pool
    parameters:
      study: {name: sources, conditions: [two_sources, repeated, channels, crowd]}
  - name: debate
    entrypoint: alphalaw.flows.study.study_flow
    work_pool: *pool
    parameters:
      study: {name: debate, elicitations: [answer], conditions: [debate, reflection]}
  - name: shard
    entrypoint: alphalaw.flows.study.shard_flow
    work_pool: *pool
  - name: monitor
    entrypoint: alphalaw.flows.monitor.monitor_flow
    work_pool: *pool
  - name: monitor-log
    entrypoint: alphalaw.flows.monitor_log.monitor_log_flow
    work_pool: *pool
  - name: scan
    entrypoint: alphalaw.flows.scan.scan_flow
    work_pool: *pool
  - name: analyze
    entrypoint: alphalaw.flows.analyze.analyze_flow
    work_pool: *pool
