"""Runs jobs on a local model's worker inside the test's own process, where a test can watch and disturb it."""

from alphalaw.models.local.jobs import build_job
from alphalaw.models.local.weights import find_weights
from alphalaw.models.local.worker import Worker


class Runner:
    def __init__(self, default_model):
        self.default_model = default_model
        self.outcomes = {}
        self.worker = Worker(("cpu",), self.outcomes.__setitem__)
        self._job_count = 0

    def submit(self, messages, model=None, dtype="float32", **parameters):
        """Queue one conversation, and return its job's id."""
        weights = find_weights(str(model or self.default_model), dtype)
        job = build_job(weights, messages, {"temperature": 1, "seed": 0, "max_tokens": 1} | parameters)
        self._job_count += 1
        self.worker.inbox.put((self._job_count, job))
        return self._job_count

    def ask_together(self, conversations, **parameters):
        """Return the replies to conversations that arrive at the same time, or raise the first error."""
        job_ids = [self.submit(messages, **parameters) for messages in conversations]
        self.worker.run_until_idle()
        replies = [self.outcomes[job_id] for job_id in job_ids]
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies

    def ask(self, messages, **parameters):
        return self.ask_together([messages], **parameters)[0]

    def network(self, dtype="float32"):
        """Return the loaded default model."""
        return self.worker._networks.activate(find_weights(str(self.default_model), dtype))
