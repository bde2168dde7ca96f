"""Reading a model's reply: its answer, its probabilities, or the reason why it gives neither.

A wrong reading is worse than none, so a reply that leaves doubt is not guessed at. Only English is read.

The readers, which the elicitations, the judge and the log importer call:

- `answers.py`: a final answer, as an option, an open answer or a judge's pass or fail.
- `stated.py`: probabilities that are written out.
- `logprobs.py`: the token probabilities of the letters.

What they are built from:

- `rules.py`: a rule is a regular expression with the examples that it is for. Read this first.
- `thinking.py` blanks out thinking and special tokens, and `refusals.py` recognises a refusal.
- `answer_patterns.py` finds markers such as "Answer:", and `doubts.py` checks that the marked answer is not taken back.
- `closing_choice.py` reads an option from a last sentence that has no marker.
- `distributions.py` finds pairs of letters and numbers, and `distribution_context.py` reads the words around them.
"""
