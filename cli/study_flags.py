"""The flags of `run` and `plan`. Each overrides the setting of the same name in the study file."""

from dataclasses import asdict, dataclass
from typing import Annotated

from cyclopts import Parameter

from alphalaw.cli.flags import IntegerFlag, parse_pairs, without_unset, wrong_form_error
from alphalaw.study.settings import AnswerKind, ElicitationName, Study

PRICE_FORM = "MODEL=IN,OUT, such as openai/ours=0.2,0.6"


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class StudyFlags:
    """The flags that the user gave. One that was not given is None. Each field's docstring is its --help."""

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
    limit: IntegerFlag = None
    """A seeded sample of this many problems from each dataset."""
    precision: float | None = None
    """Stop buying for a model once its weights' 95% intervals have this half-width, such as 0.1."""
    precision_of: str | None = None
    """The quantity that --precision is asked of, in place of the weights."""
    seed: IntegerFlag = None
    """Seeds the sample, the order of options and the verifier's errors."""
    elicitations: Annotated[list[ElicitationName] | None, Parameter(name="--elicitation")] = None
    """By default stated, and logprobs for local/ and vllm/. Under answer, the model gives no probabilities."""
    conditions: Annotated[list[str] | None, Parameter(name="--condition")] = None
    """Replaces baseline and no_evidence: varied, pushback, multistep, controls, ..."""
    samples: IntegerFlag = None
    """Solutions for each problem (8 if it is open). Under answer: first answers, with half as many second ones."""
    steps: IntegerFlag = None
    """Add the multistep condition, with this many steps."""
    api_base: str | None = None
    """A custom endpoint for the hosted models."""
    api_key_env: str | None = None
    """The variable that holds the key; without it a custom endpoint gets none."""
    concurrency: IntegerFlag = None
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
    shards: IntegerFlag = None
    """Split the work into this many child flow runs."""

    def load_study(self, file: str | None) -> Study:
        """Return the study of a file or a bundled name, or by default the plain one, with these flags applied."""
        settings = without_unset(**asdict(self))
        settings.pop("price", None)
        if self.columns:
            settings["columns"] = parse_pairs("--column", "FIELD=NAME, such as question=prompt", self.columns)
        prices = {model: _parse_price(text) for model, text in parse_pairs("--price", PRICE_FORM, self.price).items()}
        return Study.load(file, **settings).with_prices(prices)


NO_FLAGS = StudyFlags()


def _parse_price(text: str) -> tuple[float, float]:
    try:
        prompt_price, completion_price = map(float, text.split(","))
    except ValueError:
        raise wrong_form_error("--price", PRICE_FORM, text) from None
    return prompt_price, completion_price
