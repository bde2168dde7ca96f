"""Studies that ship with alphalaw, and a prefect.yaml for a team's own server."""
