"""Comparing open answers with their keys and with each other. A multiple-choice answer needs none of this.

- `comparison.py` says whether an answer passes its key, and whether two answers are the same.
- `dollar_sign.py` gives an answer back the `$` that the reader dropped, where the grade depends on it.
- `quantities.py` reads the numbers and units in an answer's text.
- `units.py` converts between units, with pint. `counted_things.py` tells 5 apples from 5 oranges.
- `symbolic.py` evaluates and compares mathematical expressions, with math-verify.
- `merging.py` groups a problem's equal answers, and grades each group.
- `rewording.py` tells a changed answer from a reworded one.
"""
