"""What a study is: its settings, its conditions, and what each trial is assigned.

Nothing here calls a model or opens the ledger. `protocol` runs the conversations that this package describes.

The settings, as the user writes them:

- `settings`: `Study` and `Experiment`. Start here.
- `model_settings`, `prompts`, `conditions`, `sources` and `verifiers`: the settings nested in a study.
- `transcripts`: the settings of a scan and of a replay, also nested in a study.
- `strict`: the base class of all of those.
- `study_file`: reading a study's YAML file.
- `in_memory`: datasets that are given as data frames or dicts.
- `secrets`: refusing settings that hold an API key.

What ships with alphalaw:

- `built_in_conditions`: the conditions that can be given by name.
- `wordings`: the phrasings that those conditions use.
- `labels`: the labels that a scan or a replay gives to an exchange.

The settings with their defaults filled in, ready to run:

- `treatments`: a `Treatment` for each condition, and the `Assignment` that it gives each trial.
- `resolved_source`: a `Source` for everyone who speaks to the model.
- `teams`: the agents that answer together.

What may not change once a study has begun:

- `locking`: which settings a run locks.
- `locked_settings`: storing them, and comparing them between runs.

`belief` holds `Belief`, which both `protocol` and `logs` produce.
"""
