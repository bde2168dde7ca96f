"""The list of flows that `alphalaw serve` deploys. For a team's own server, deployments/prefect.yaml lists the same."""

from typing import Any

from prefect import Flow

from alphalaw.flows.analyze import analyze_flow
from alphalaw.flows.monitor import monitor_flow
from alphalaw.flows.monitor_log import monitor_log_flow
from alphalaw.flows.scan import scan_flow
from alphalaw.flows.study import shard_flow, study_flow

FLOWS: list[Flow[..., Any]] = [study_flow, analyze_flow, monitor_flow, monitor_log_flow, scan_flow, shard_flow]
