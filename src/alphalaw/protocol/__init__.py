"""What is asked of a model, and how its replies are read.

This package builds requests and interprets replies. It sends nothing and stores nothing: the tasks give it a
`ModelCaller`, and write its records to the ledger.

In the order in which one problem meets them:

- `sampling.py` samples solutions, and `candidates.py` chooses the candidates that are shown.
- `trial.py` is one conversation. `trial_prompts.py` fills in its prompts, and `transcript.py` records its turns.
- `trace_trial.py` is a conversation in which the model's reasoning is cut short, and `traces.py` finds and cuts it.
- `elicitations/` holds the ways of asking for a belief, and `eliciting.py` asks again after an unusable reply.
- `reading/` reads the replies, and `grading/` compares open answers with their keys.
- `exchanges/` labels the exchanges of a team's own transcripts, and replays them.
- `verifiers/` judges an answer. `feedback.py` words the verdict as a `Signal`, and `channels.py` shows it to the model.

Shared by those:

- `requests.py`, `messages.py` and `replies.py` are the types of a call.
- `functions/` loads, calls and fingerprints a user's Python function.
- `concurrency.py` waits for calls that run side by side.
"""
