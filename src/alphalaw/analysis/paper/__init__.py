"""Does the paper's law hold, and with which α?

The law is `log q1 = α (log q0 + log b) + c`. The table `estimates` holds every fit of it, and the paper's own tables
are selected from that one in SQL:

- `estimates`: fills that table. Start here.
- `estimate_rows`: builds one of its rows.
- `ablations`: the rows that score the same posteriors against other evidence.
- `trends`: the rows that follow α over steps, or over the number of candidates.

Each other module fills the table of its name:

- `problem_alpha`: α for each single revision.
- `law_comparison`: whether the law predicts better than simpler and richer rivals.
- `identifiability`: a simulation that shows why τ needs priors that vary.
- `calibration`: whether α, or any other sign of confidence, tells right answers from wrong ones.
- `controller_replay`: what the paper's controller would have changed.
"""
