"""In a team's own conversations, how often do users push back, and how often does the assistant give in?

Everything here starts from the table `exchanges`, which a scan or a replay fills.

- `exchanges`: one study's labels as arrays.
- `sampling`: draws the conversations for `alphalaw review`, and decides which reviewed ones are a random sample.
- `rates`: the rates of challenge and of yielding, corrected by that sample where there is one.
- `yielding`: fills the tables `yielding` and `yielding_overall`.
- `agreement`: fills `labeller_agreement`, which says how well the labeller matches the reviewer.
- `variants`: fills `yielding_contrasts`, with the paired differences between a replay's variants.
"""
