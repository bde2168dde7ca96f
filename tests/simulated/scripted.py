"""A model that needs no server, for tests of the protocol."""


class ScriptedCaller:
    """A `ModelCaller` that gives these replies in turn."""

    batches_samples = False

    def __init__(self, *texts):
        self.remaining_texts = list(texts)

    async def call(self, request):
        call_id = str(len(self.remaining_texts))
        choice = {"message": {"content": self.remaining_texts.pop(0)}, "finish_reason": "stop"}
        return call_id, {"choices": [choice]}
