"""How does the model weigh its prior, the evidence and its sources?

The profile is a regression of the posterior on the prior and on what the model was told:

- `terms`: the regression's formula, and the names of its terms. Start here.
- `design`: builds the regression's columns, and works out which terms a condition can separate.
- `fit`: `ProfileFit`, each term with its interval or its reason.
- `implied_reliability`: the reliability at which Bayes' rule would move as the model does.

Some measures need no regression:

- `outcomes`: what the probabilities show as they stand.
- `following`: how often the answer follows a source, and what that costs.
- `distance`: the distance from Bayes' rule, allowing for noise.

`quantities` names these measures for the rest of the package. `trust`, `wording_effects` and `prediction` each fill a
table. `ranking` and `wording_halves` serve them.
"""
