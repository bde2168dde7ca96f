"""The flags of `run` and `plan`. Each overrides the setting of the same name in the study file."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from alphalaw.cli.flags import IntegerFlag, parse_pairs, without_unset, wrong_form_error
from alphalaw.study.settings import AnswerKind, ElicitationName, Study

PRICE_FORM = "MODEL=IN,OUT, such as openai/ours=0.2,0.6"


# The name "*" makes each field a flag of its own, such as --budget rather than --calls.budget.
@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CallFlags:
    """The flags that say how models are called and paid for. `scan` and `replay` take them too."""

    api_base: str | None = None
    """Send the hosted models' requests to this address instead of to their provider."""
    api_key_env: str | None = None
    """The environment variable that holds the API key. Without this flag, no key is sent to --api-base."""
    concurrency: IntegerFlag = None
    """How many requests each model may have in progress at once. The default is 16."""
    budget: float | None = None
    """The most US dollars that the study may spend over all of its runs. It applies until you give another."""
    price: list[str] | None = None
    """Set a model's price, as MODEL=IN,OUT. IN and OUT are the US dollars for a million prompt tokens and a million
    completion tokens."""
    batch: Annotated[bool | None, Parameter(negative="--no-batch")] = None
    """Use the provider's batch API, at half price. Each round of calls can take a day."""
    batch_wait_s: Annotated[float | None, Parameter(name="--batch-wait")] = None
    """Stop waiting for a batch after this many seconds, and let a later run collect it. By default, wait for it."""
    replicate: str | None = None
    """Get fresh replies instead of reusing stored ones, and store them under this label."""
    shards: IntegerFlag = None
    """Split the problems among this many Prefect flow runs, which separate workers can take."""

    def settings(self) -> dict[str, Any]:
        """Return the study's settings that these flags give, apart from the prices."""
        flags = asdict(self)
        del flags["price"]
        return without_unset(**flags)

    def prices(self) -> dict[str, tuple[float, float]]:
        """Return the prices that were given, as `Study.with_prices` takes them."""
        return {model: _parse_price(text) for model, text in parse_pairs("--price", PRICE_FORM, self.price).items()}


NO_CALL_FLAGS = CallFlags()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class StudyFlags:
    """The flags that the user gave. One that was not given is None. Each field's docstring is its --help."""

    name: str | None = None
    """The study's name. By default it is made from the settings."""
    models: Annotated[list[str] | None, Parameter(name="--model")] = None
    """A model to measure. Give a litellm id, local/ or vllm/ followed by a Hugging Face id or a folder, or
    function/file.py:name for your own function. You can give several."""
    datasets: Annotated[list[str] | None, Parameter(name="--dataset")] = None
    """The problems to ask. Give a file, or one of starter, base-rates, arc-challenge, mmlu-pro, theoremqa and
    gpqa-diamond. You can give several."""
    columns: Annotated[list[str] | None, Parameter(name="--column")] = None
    """Say which column of the dataset's file holds a field, as in question=prompt."""
    answer_is: AnswerKind | None = None
    """Say whether the file's answer key is an option's letter, its text, or its position counted from 0 or from 1."""
    limit: IntegerFlag = None
    """Use a random sample of this many problems from each dataset."""
    precision: float | None = None
    """Stop calling a model once the 95% intervals of its weights reach no further than this each way, such as 0.1."""
    precision_of: str | None = None
    """Apply --precision to this quantity instead of to the weights."""
    seed: IntegerFlag = None
    """The random seed. It fixes the sample of problems, the order of the options and the verifier's errors."""
    elicitations: Annotated[list[ElicitationName] | None, Parameter(name="--elicitation")] = None
    """How to ask for a belief. With stated the model writes probabilities, with logprobs they are read from its tokens,
    and with answer it gives none. The default is logprobs for local/ and vllm/ models, and stated for others."""
    conditions: Annotated[list[str] | None, Parameter(name="--condition")] = None
    """A condition to run, such as varied, pushback, multistep or controls. You can give several. They replace the
    default ones, which are baseline and no_evidence."""
    samples: IntegerFlag = None
    """How many solutions to sample for each problem. An open problem gets 8 by default. With --elicitation answer, it
    is the number of first answers, and half as many second answers are drawn."""
    steps: IntegerFlag = None
    """Also run the multistep condition, with this many steps."""
    afresh: Annotated[bool | None, Parameter(negative="--no-afresh")] = None
    """Get fresh replies, and keep this run as a separate study with the date in its name."""
    calls: CallFlags = NO_CALL_FLAGS
    """How the models are called and paid for."""

    def load_study(self, file: str | None) -> Study:
        """Load a study file, a built-in study by name or, for None, the default study. Then apply these flags."""
        own_flags = asdict(self)
        del own_flags["calls"]
        settings = without_unset(**own_flags) | self.calls.settings()
        if self.columns:
            settings["columns"] = parse_pairs("--column", "FIELD=NAME, such as question=prompt", self.columns)
        return Study.load(file, **settings).with_prices(self.calls.prices())


NO_FLAGS = StudyFlags()


def _parse_price(text: str) -> tuple[float, float]:
    try:
        prompt_price, completion_price = map(float, text.split(","))
    except ValueError:
        raise wrong_form_error("--price", PRICE_FORM, text) from None
    return prompt_price, completion_price
