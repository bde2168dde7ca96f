"""Does a debate help, and what do peers do to an agent?

- `team_vote`: a team's vote after one round, and the cheaper ways to an answer that it must beat.
- `group_rounds`: fills the table of that name, with a row for each team and round.
- `peer_control`: sets a debate beside a control in which the same model did not see its peers.
- `peer_effects`: fills the table of that name, with what the peers cause.
"""
