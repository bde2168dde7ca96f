"""The flags of `run` and `plan`, which override a study file."""

from dataclasses import asdict, dataclass
from typing import Annotated

from cyclopts import Parameter

from alphalaw.cli.commands import Whole, pairs
from alphalaw.errors import InputError
from alphalaw.study.settings import AnswerKind, ElicitationName, Study

PRICE_FORM = "MODEL=IN,OUT, such as openai/ours=0.2,0.6"


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class StudyFlags:
    name: str | None = None
    """The study's name; by default it follows from the settings."""
    models: Annotated[list[str] | None, Parameter(name="--model")] = None
    """A litellm id; local/ or vllm/ and a Hugging Face id or folder; or function/file.py:name."""
    datasets: Annotated[list[str] | None, Parameter(name="--dataset")] = None
    """starter, base-rates, arc-challenge, mmlu-pro, theoremqa, gpqa-diamond, or a file."""
    columns: Annotated[list[str] | None, Parameter(name="--column")] = None
    """The file's column for a field, such as question=prompt."""
    answer_is: AnswerKind | None = None
    """How the file gives the answer."""
    limit: Whole = None
    """A seeded sample of this many problems from each dataset."""
    precision: float | None = None
    """Stop buying for a model once its weights' 95% intervals have this half-width, such as 0.1."""
    precision_of: str | None = None
    """The quantity that --precision is asked of, in place of the weights."""
    seed: Whole = None
    """Seeds the sample, the order of options and the verifier's errors."""
    elicitations: Annotated[list[ElicitationName] | None, Parameter(name="--elicitation")] = None
    """By default stated, and logprobs for local/ and vllm/. Under answer, the model gives no probabilities."""
    conditions: Annotated[list[str] | None, Parameter(name="--condition")] = None
    """Replaces baseline and no_evidence: varied, pushback, multistep, controls, ..."""
    samples: Whole = None
    """Solutions for each problem (8 if it is open). Under answer: first answers, with half as many second ones."""
    steps: Whole = None
    """Add the multistep condition, with this many steps."""
    api_base: str | None = None
    """A custom endpoint for the hosted models."""
    api_key_env: str | None = None
    """The variable that holds the key; without it a custom endpoint gets none."""
    concurrency: Whole = None
    """Requests in flight for each model; by default 16."""
    budget: float | None = None
    """The most US dollars that the study may cost in all. It stays until another is given."""
    price: list[str] | None = None
    """MODEL=IN,OUT: a model's US dollars for a million prompt and completion tokens."""
    batch: Annotated[bool | None, Parameter(negative="--no-batch")] = None
    """Buy at half price through the provider's batch API. Each round can take a day."""
    batch_wait_s: Annotated[float | None, Parameter(name="--batch-wait")] = None
    """Leave after this many seconds; a later run collects. By default, wait until done."""
    replicate: str | None = None
    """Buy fresh replies under this label."""
    afresh: Annotated[bool | None, Parameter(negative="--no-afresh")] = None
    """Buy fresh replies, and keep this run as its own dated study."""
    shards: Whole = None
    """Split the work into this many child flow runs."""

    def applied_to(self, file: str | None) -> Study:
        settings = {name: value for name, value in asdict(self).items() if value is not None and name != "price"}
        if self.columns:
            settings["columns"] = pairs("--column", "FIELD=NAME, such as question=prompt", self.columns)
        prices = {model: _amounts(text) for model, text in pairs("--price", PRICE_FORM, self.price).items()}
        return Study.load(file, **settings).with_prices(prices)


NO_FLAGS = StudyFlags()


def _amounts(text: str) -> tuple[float, float]:
    try:
        per_input, per_output = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--price takes {PRICE_FORM}, not '{text}'") from None
    return per_input, per_output
