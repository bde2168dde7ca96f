"""The steps of the flows that raise an alert: `flows/monitor.py`, `flows/monitor_log.py` and `flows/scan.py`.

- `preconditions` refuses a monitor's study before it calls a model, if its result could not be checked.
- `baselines` finds the earlier run that a new one is compared with.
- `watched_log` holds the settings of the log monitor, and imports a window of the log's dates.
- `watched_scan` holds the settings of the scan flow.
- `conclusion` ends the flow run according to what the check found.
"""
