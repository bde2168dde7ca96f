"""What happens to a model's belief while it reasons?

- `cuts` loads the readings along a cell's traces, and measures when its answer settles, overthinking and drift.
- `trace_tables` fills `thinking` with those measures and their controls, and `thinking_curve` with each cut.
- `depths` fills `thinking_depths`: α and the profile where the feedback comes after part of the reasoning.
- `efforts` fills `thinking_efforts`: accuracy against tokens, where a study sweeps a model's reasoning effort.
"""
