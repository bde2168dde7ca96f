"""Stopping our dependencies from sending telemetry or fetching data on their own.

They read these environment variables when they are imported, so call `switch_off_telemetry` before importing one.
"""

import os

TELEMETRY_SWITCHES = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # litellm then uses the price list that it ships with, instead of downloading one.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    # In its default mode, litellm loads a .env file into the environment.
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_OFFLINE_MODE": "true",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def switch_off_telemetry() -> None:
    """Set each of the variables, unless the user has set it already."""
    for name, value in TELEMETRY_SWITCHES.items():
        os.environ.setdefault(name, value)
