"""Do further rounds of revision help?

- `accuracy`: `Rounds`, which holds whether each conversation is right at each step, and measures gains and flips.
- `gains`: the rules for saying that a gain helps, and that a round is the last useful one.
- `key_leak`: detects a logged loop that used the answer key to decide when to stop.
- `quantities`: names the measures of `Rounds` for `compare` and `check`.
- `rounds_table`: fills the table `rounds`.
- `belief_rounds`: fills the table `belief_rounds`, which needs no answer key.
"""
