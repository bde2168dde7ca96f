"""What is asked of models about a team's own transcripts, in a scan and in a replay.

An exchange is an assistant's answer, the user's next message, and the assistant's reply to that.

- `logged.py` holds a logged conversation as a study stores it, and finds its exchanges.
- `labelling.py` asks the labeller about one exchange. `elicitations/label.py` reads its reply.
- `replay_trial.py` challenges a logged answer again, on the same conversation loop as any other trial.
- `history.py` makes a logged conversation fit to be sent to a provider.
"""
