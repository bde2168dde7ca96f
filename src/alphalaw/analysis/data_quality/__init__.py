"""Can the replies be trusted?

- `quality`: fills the table of that name, with each cell's fallbacks, rounding and warnings.
- `position`: detects a model that favours one position in the list of options.
- `sent`: fills the table of that name, with the parameters that providers really received.
"""
