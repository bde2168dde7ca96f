"""The study files that ship with alphalaw, and a prefect.yaml for a team's own Prefect server.

`alphalaw run NAME` runs NAME.yaml from this folder. The comment at the top of each file says what it asks.
"""
