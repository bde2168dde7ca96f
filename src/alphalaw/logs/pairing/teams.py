"""Deciding which logged agents are each other's peers, for `logs.assemble`."""

from alphalaw.logs.records import LogRecord, group_records

ONE_TEAM = "agents"
"""The name of the team where the log names none and all the agents are peers."""


def form_teams(records: list[LogRecord]) -> None:
    """Set `team` and `agent` for the records of one dataset and condition that name a team or an agent.

    Where no team is given and the same agent's name stands under several models, each model is a team of its own.
    Agents that never answer in the same round have no team.
    """
    without_team = [record for record in records if not record.team]
    by_agent = group_records(without_team, lambda record: (record.problem_id, record.trial, record.agent))
    is_each_model_a_team = any(len({record.model for record in same_agent}) > 1 for same_agent in by_agent)
    for record in records:
        record.team = record.team or (record.model if is_each_model_a_team else ONE_TEAM)
        record.agent = record.agent or record.model

    # The tables know a conversation by its agent, and not by its team. So if the teams "red" and "blue" both have an
    # agent "0", those become "red/0" and "blue/0".
    by_agent = group_records(records, lambda record: (record.model, record.problem_id, record.trial, record.agent))
    if any(len({record.team for record in same_agent}) > 1 for same_agent in by_agent):
        for record in records:
            record.agent = f"{record.team}/{record.agent}"

    for team in group_records(records, lambda record: record.team):
        n_rounds = len({(record.trial_id, record.step) for record in team})
        n_turns = len({(record.trial_id, record.step, record.agent) for record in team})
        # With one turn in every round, no agent ever answered beside a peer.
        if n_rounds == n_turns:
            for record in team:
                record.team = ""
