"""What a route knows about a `local/` model: its weights, its devices, and what it adds to a request."""

import logging
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

from alphalaw.errors import InputError
from alphalaw.models.local import engine
from alphalaw.models.local.devices import default_concurrency, default_dtype, find_devices
from alphalaw.models.local.jobs import THINKING_SWITCH, build_job, parse_parameters
from alphalaw.models.local.template import load_template
from alphalaw.models.local.weights import ModelWeights, find_weights, require_local_extra
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.study.settings import Study

log = logging.getLogger("alphalaw")

PREFIX = "local/"
WORD_LETTERS = ("A", "I")
"""The option letters that are also English words."""


@dataclass(frozen=True)
class LocalModel:
    """A transformers model that alphalaw runs itself."""

    weights: ModelWeights
    """The exact version of the model, and its precision."""
    devices: tuple[str, ...]
    """The devices that it may use."""
    checks_next_word: bool
    """Whether `logprobs` tells the answer "A" from a sentence that begins with "A". See `next_word`."""

    @property
    def default_concurrency(self) -> int:
        """How many calls it can use at once."""
        return default_concurrency(self.devices)

    @property
    def identity(self) -> list[str]:
        """What stands for the model in a call key."""
        return [self.weights.version, self.weights.dtype]

    @property
    def has_thinking_switch(self) -> bool:
        """Whether its chat template can turn thinking on. This loads only the tokenizer."""
        return load_template(self.weights).has_variable(THINKING_SWITCH)

    def locked_settings(self) -> Json:
        """Return what a study that measures this model may not change."""
        settings: Json = {"weights": self.weights.version, "dtype": self.weights.dtype}
        if self.checks_next_word:
            settings["checks_next_word"] = True
        return settings

    def logprobs_parameters(self, candidate_count: int) -> Json:
        """Return what is added to a request for token probabilities. It becomes part of the call key."""
        if not self.checks_next_word:
            return {}
        return {"word_letters": [letter for letter in WORD_LETTERS if letter in LETTERS[:candidate_count]]}

    def check_parameters(self, parameters: Json) -> None:
        """Raise InputError for a parameter that the chat template would not use. This loads only the tokenizer."""
        variables = parse_parameters(parameters).template_variables
        load_template(self.weights).build_prompt([{"role": "user", "content": "Hello"}], variables)

    async def complete(self, messages: list[Message], parameters: Json) -> Json:
        """Return the model's reply to a request. Both have the shape of OpenAI's API."""
        return await engine.complete(build_job(self.weights, messages, parameters), self.devices)


def find_local_model(study: Study, model: str, recorded: Json) -> LocalModel:
    """Find a study's `local/` model, without loading it.

    Args:
        study: The study.
        model: The model's name in the study.
        recorded: The settings that the study has locked for the model, which are empty if it is new.

    Raises:
        InputError: If the model, its device or the libraries that run it cannot be found.
    """
    settings = study.settings_of(model)
    name = str(settings.id).removeprefix(PREFIX)
    require_local_extra(name)
    try:
        devices = find_devices(settings.device)
    except InputError as error:
        raise InputError(f"{model}: {error}") from None
    weights = find_weights(name, settings.dtype or default_dtype(devices))

    # The check of the next word changes the probabilities of "A" and "I", so a study that began without it must go on
    # without it.
    is_new_study = not recorded
    checks_next_word = bool(recorded.get("checks_next_word", is_new_study))
    uses_logprobs = any(ELICITATIONS[elicitation].uses_logprobs for elicitation in study.elicitations_of(model))
    if uses_logprobs and not checks_next_word:
        log.warning(
            '%s: this study began by counting a sentence that starts with "A" or "I" as that answer, and goes on in '
            "the same way. To tell the two apart, choose another --name.",
            model,
        )
    return LocalModel(weights, devices, checks_next_word)
