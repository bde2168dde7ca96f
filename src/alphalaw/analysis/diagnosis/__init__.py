"""What do the numbers say about a model, in plain words?

- `diagnoses`: every diagnosis, and the rules that decide which of them a cell gets.
- `scorecard`: fills the table of that name, which has the report's main figures for each cell.
- `distance_ranks`: ranks the models by their distance from Bayes' rule, for the scorecard.
- `reliability_curve`: fills the table of that name, with the model's response to each stated reliability.
"""
