"""The report's sections. Each answers one question in sentences, and prepares the rows that its blocks show.

sections.yaml lists every section with its title, its blocks and its builder. A builder is a function from a
`ReportData` to a `SectionContent`, in one of these modules:

- `profile`, with `ranking` and `profile_notes`: the ranking by distance from Bayes' rule, with each model's diagnosis.
- `reliability` and `feedback`: what one verdict does, by its reliability and to accuracy.
- `pushback` and `passages`: what a bare challenge does, and what a wrong retrieved passage does.
- `sources`: order, repetition, channels and crowds.
- `rounds`, with `flows`: what further rounds do to accuracy.
- `thinking` and `thinking_amounts`: what happens along a model's reasoning, and with more or less of it.
- `changes`: what they do to forecasts, and to answers that have no key.
- `debate` and `peers`: whether a team beats a vote, and who moves whom.
- `comparisons`, with `arms`, and `wordings`: one condition or wording against another.
- `training`: each term over the checkpoints of a training run.
- `paper`: the paper's α and its ablations.
- `details`: a series over time, every condition, data quality and provenance.

The builders share `findings` (sentences about several models at once), `terms` (a profile's terms as columns) and
`course` (one cell's rounds). `catalogue` reads sections.yaml.

To add a section, write its builder and give it an entry in sections.yaml. Describe any new column in
blocks/columns.yaml, and declare the columns that the builder reads in rows/. The page, the summaries and `export`
then show it with no further change.
"""
