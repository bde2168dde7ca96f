"""The one definition of a study: its YAML file, its flags and its form in Prefect's UI."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    InstanceOf,
    PlainSerializer,
    field_serializer,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.study.built_in_conditions import BUILT_IN_CONDITIONS, CONDITION_GROUPS, DEFAULT_STEPS, RESERVED, expand
from alphalaw.study.conditions import Condition
from alphalaw.study.in_memory import InMemoryDataset, listed_datasets
from alphalaw.study.model_settings import Count, Dollars, Endpoint, ModelSettings, Variable
from alphalaw.study.prompts import PARAPHRASE_1, PARAPHRASE_2, PARAPHRASES, Prompts
from alphalaw.study.strict import StrictSettings
from alphalaw.study.verifiers import FunctionVerifier, ModelVerifier

MEASUREMENT_SETTINGS = {
    "seed",
    "samples",
    "replicate",
    "reliability",
    "temperature",
    "sample_temperature",
    "second_askings",
}
MODEL_MEASUREMENT_SETTINGS = {
    "id",
    "api_base",
    "parameters",
    "max_tokens",
    "sample_max_tokens",
    "top_logprobs",
    "structured_output",
    "dtype",
}
DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _conditions(value: Any) -> Any:
    """Read each definition here, so that an error speaks of that definition alone."""
    listed = value if isinstance(value, list | tuple) else [value]
    for each in listed:
        if not isinstance(each, str | dict | Condition):
            raise ValueError("each is the name of a condition, or a definition with a name")
    return [
        Condition.parse_nested(each, f"{each.get('name', '')}: ") if isinstance(each, dict) else each for each in listed
    ]


def _grader(value: Any) -> Any:
    return {"function": value} if callable(value) or isinstance(value, str) else value


ElicitationName = Literal["stated", "logprobs", "answer"]
AnswerKind = Literal["letter", "text", "index0", "index1"]
# The titles and choices are for Prefect's run form, which also refuses what the schema does not allow.
ConditionName = Annotated[
    str, Field(title="Built in", json_schema_extra={"enum": [*BUILT_IN_CONDITIONS, *CONDITION_GROUPS]})
]
OwnConditionName = Annotated[str, Field(title="Name of one of your own")]
Names = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_one_or_many), Field(min_length=1)]
Elicitations = Annotated[list[ElicitationName], BeforeValidator(_one_or_many)]
Conditions = Annotated[
    list[ConditionName | Condition | OwnConditionName], BeforeValidator(_conditions), Field(min_length=1)
]
Datasets = Annotated[
    list[Annotated[str, Field(min_length=1)] | SkipJsonSchema[InstanceOf[InMemoryDataset]]],
    BeforeValidator(listed_datasets),
    Field(min_length=1),
    PlainSerializer(lambda listed: [getattr(each, "name", each) for each in listed], when_used="json"),
]


class Experiment(StrictSettings):
    """A further part of a study. What it leaves out, it takes from the study."""

    models: Names | None = None
    """The models of this part."""
    datasets: Datasets | None = None
    """The datasets of this part."""
    columns: dict[str, str] | None = None
    """The columns of this part's files."""
    answer_is: AnswerKind | None = None
    """How this part's files give the answer."""
    limit: Count | None = None
    """Problems from each dataset."""
    elicitations: Elicitations | None = None
    """The elicitations of this part."""
    conditions: Conditions | None = None
    """The conditions of this part."""


class Study(StrictSettings):
    """Which models are measured, on what, and how."""

    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """Bound to the settings that shape the measurements; by default it follows from them."""
    models: Names = [DEFAULT_MODEL]
    """litellm ids; local/ and a Hugging Face id or folder; or function/file.py:name."""
    datasets: Datasets = ["starter"]
    """starter, base-rates, arc-challenge, mmlu-pro, theoremqa, gpqa-diamond, or paths of files."""
    columns: dict[str, str] = {}
    """For a file with names of its own, the column of each field, such as question: prompt."""
    answer_is: AnswerKind | None = None
    """How a file gives the answer, where that is not plain: letter, text, index0 or index1."""
    limit: Count | None = None
    """A seeded sample of this many problems from each dataset; by default all."""
    precision: Annotated[float, Field(gt=0, le=1)] | None = None
    """Buy problems in blocks, within limit and budget, until each model's weights have intervals of this half-width."""
    precision_of: str | None = None
    """The quantity that precision is asked of, by its name in check and compare; by default the weights."""
    seed: int = 0
    """Seeds the sample of problems, the order of options and the verifier's errors."""
    elicitations: Elicitations = []
    """stated, logprobs or answer. By default stated; logprobs if local; answer with a grader or in a local team."""
    conditions: Conditions = ["baseline", "no_evidence"]
    """How the protocol is varied: built-in conditions by name, and definitions of your own."""
    grader: Annotated[FunctionVerifier | None, BeforeValidator(_grader), Field(title="Grader")] = None
    """A function of yours that says whether an open answer is right, so that problems need no key."""
    samples: Annotated[int, Field(ge=0, le=100)] | None = None
    """Solutions per problem, by default 8 if it is open. Under answer: first answers, with half as many second ones."""
    steps: Annotated[int, Field(ge=1, le=100)] | None = None
    """Steps of the multistep condition (by default 7). Giving it adds that condition."""
    budget: Dollars | None = None
    """The most that the study may cost in all, in US dollars. It stays with the study until another is given."""
    api_base: Endpoint | None = None
    """A custom endpoint for the hosted models. It gets no key unless api_key_env names one."""
    api_key_env: Variable | None = None
    """The name of the environment variable that holds the key. Never enter a key itself."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 16
    """The most requests in flight per model."""
    requests_per_minute: Count | None = None
    """The most requests a minute per model."""
    timeout_s: Annotated[float, Field(gt=0)] = 300
    """How long to wait for one reply. It grows in proportion where a token cap is raised."""
    attempts: Annotated[int, Field(ge=1, le=50)] = 8
    """How often a call is tried through network and server errors."""
    replicate: str = ""
    """A label under which fresh replies are bought."""
    afresh: bool = False
    """Buy fresh replies on each flow run, and keep each as its own dated study. An unfinished one is continued."""
    shards: Annotated[int, Field(ge=1, le=256)] = 1
    """Split the work into this many child flow runs on a work pool."""
    batch: bool = False
    """Buy through the half-price batch APIs of OpenAI, Anthropic and Gemini, in rounds of up to a day each."""
    batch_wait_s: Annotated[float, Field(ge=0)] | None = None
    """How long one run waits for its batches; by default until the study is done. A later run collects them."""
    reliability: Annotated[float, Field(gt=0.5, lt=1)] = 0.9
    """The verifier's stated reliability, s."""
    temperature: Annotated[float, Field(ge=0, le=2)] = 1.0
    """For priors and posteriors, whether they are probabilities or answers."""
    sample_temperature: Annotated[float, Field(ge=0, le=2)] = 0.7
    """For sampled solutions."""
    second_askings: Annotated[int, Field(ge=0, le=5)] = 1
    """How often an unusable reply is asked for again before it is a fallback."""
    simulated: bool = False
    """The models are stand-ins, and every result is to be labelled simulated."""
    model_settings: dict[str, ModelSettings] = {}
    """Endpoint, key variable, prices and parameters, by model."""
    experiments: list[Experiment] = []
    """Further combinations of models, datasets and conditions in the same study."""
    prompts: Prompts = Field(default=Prompts(), title="Prompts")
    """The templates."""
    paraphrase_1: Prompts = Field(default=PARAPHRASE_1, title="Prompts of paraphrase_1")
    """The templates of the paraphrase_1 condition."""
    paraphrase_2: Prompts = Field(default=PARAPHRASE_2, title="Prompts of paraphrase_2")
    """The templates of the paraphrase_2 condition."""

    @classmethod
    def load(cls, source: str | Path | None, **settings: Any) -> "Study":
        """Read a study file, or a bundled study by name. Settings given here override it, as flags do."""
        from alphalaw.study.study_file import load_study

        return load_study(None if source is None else str(source), settings)

    def default_name(self) -> str:
        """Return a name that more models, datasets, problems or conditions leave as it is."""
        settings = self.model_dump(include=MEASUREMENT_SETTINGS | {"api_base"})
        settings |= {key: dict(getattr(self, key)) for key in ("prompts", *PARAPHRASES)}
        if self.grader:
            settings["grader"] = self.grader.name
        per_model = {}
        for model, own in self.model_settings.items():
            # A function's file may move.
            shaping = MODEL_MEASUREMENT_SETTINGS - ({"id"} if str(own.id).startswith("function/") else set())
            if given := own.model_dump(include=shaping, exclude_defaults=True):
                per_model[model] = given
        return "study-" + digest(settings, self.steps or DEFAULT_STEPS, per_model)[:6]

    @field_serializer("paraphrase_1", "paraphrase_2")
    def _only_as_given(self, templates: Prompts) -> dict[str, str]:
        """A template that a paraphrase leaves out is inherited, so it must stay left out."""
        return templates.model_dump(exclude_unset=True)

    @model_validator(mode="after")
    def _known_conditions(self) -> Self:
        defined = self._definitions()
        for name in self.condition_names():
            if name not in defined:
                raise ValueError(f"conditions: {describe_unknown('condition', name, [*defined, *CONDITION_GROUPS])}")
        return self

    @model_validator(mode="after")
    def _known_models(self) -> Self:
        if stray := set(self.model_settings) - set(self.called_models()):
            raise ValueError(f"model_settings: {describe_unknown('model', min(stray), self.called_models())}")
        return self

    @model_validator(mode="after")
    def _batches_or_shards(self) -> Self:
        if self.batch and self.shards > 1:
            raise ValueError("batch: the provider does the work, so shards would gain nothing; give only one of them")
        return self

    @model_validator(mode="after")
    def _precision_is_given(self) -> Self:
        if self.precision_of and not self.precision:
            raise ValueError("precision_of: give precision too, the half-width that its interval is to have")
        return self

    def own_conditions(self) -> list[Condition]:
        listed = [*self.conditions, *(each for part in self.experiments for each in part.conditions or ())]
        return [each for each in listed if isinstance(each, Condition)]

    def _definitions(self) -> dict[str, Condition]:
        own: dict[str, Condition] = {}
        for each in self.own_conditions():
            if each.name in RESERVED:
                raise ValueError(f"conditions: '{each.name}' is the name of a built-in condition; choose another")
            if own.setdefault(each.name, each) != each:
                raise ValueError(f"conditions: '{each.name}' is defined twice, in different ways")
        defined = dict(BUILT_IN_CONDITIONS)
        for name, each in own.items():
            if each.like and each.like not in defined:
                raise ValueError(
                    f"conditions: {name}: like: {describe_unknown('earlier condition', each.like, defined)}"
                )
            defined[name] = each.based_on(self._in_full(defined[each.like])) if each.like else each
        return defined

    def _in_full(self, condition: Condition) -> Condition:
        """With the settings that it takes from the study because of its name."""
        if condition.name == "multistep" and self.steps:
            return condition.model_copy(update={"steps": self.steps})
        own = self.templates(condition.wording).items() - dict(self.prompts).items()
        return condition.model_copy(update=dict(own))

    def templates(self, wording: str) -> dict[str, str]:
        """The study's templates, with a paraphrase's own over them, and the user's changes to it over those."""
        if wording == "prompts":
            return dict(self.prompts)
        given, defaults = getattr(self, wording), dict(Prompts())
        own = PARAPHRASES[wording].model_dump(exclude_unset=True)
        set_again = given.model_fields_set & {*own}
        return (
            dict(self.prompts)
            | own
            | {name: text for name, text in given if text != defaults[name] or name in set_again}
        )

    def parts(self) -> list["Study"]:
        """The study and each of its experiments, as plain cross products with every condition by name."""
        overrides = ({key: value for key, value in part if value is not None} for part in self.experiments)
        parts = [self, *(self.model_copy(update=override) for override in overrides)]
        defined = self._definitions()
        names = [expand(part.conditions, defined) for part in parts]
        if self.steps is not None and not any("multistep" in listed for listed in names):
            names[0].append("multistep")
        return [part.model_copy(update={"conditions": listed}) for part, listed in zip(parts, names, strict=True)]

    def measured_models(self) -> list[str]:
        return list(dict.fromkeys(model for part in self.parts() for model in part.models))

    def condition_names(self) -> list[str]:
        return list(dict.fromkeys(str(name) for part in self.parts() for name in part.conditions))

    def used_conditions(self) -> dict[str, Condition]:
        defined = self._definitions()
        return {name: defined[name] for name in self.condition_names()}

    def called_models(self) -> list[str]:
        """The models that are measured, and those that judge."""
        verifiers = (source.verifier for each in self.used_conditions().values() for source in each.sources or [each])
        judges = (verifier.model for verifier in verifiers if isinstance(verifier, ModelVerifier))
        return list(dict.fromkeys([*self.measured_models(), *judges]))

    def settings_of(self, model: str) -> ModelSettings:
        """A model's settings, with the study's filled in where it has none."""
        own = self.model_settings.get(model, ModelSettings())
        shared = {"concurrency": self.concurrency, "requests_per_minute": self.requests_per_minute}
        defaults: dict[str, object] = {"id": model, **shared}
        # The study's key goes with the study's endpoint, never to another one.
        if self.is_hosted(model) and own.api_base is None:
            defaults |= {"api_base": self.api_base, "api_key_env": self.api_key_env}
        return own.model_copy(update={key: value for key, value in defaults.items() if getattr(own, key) is None})

    def is_hosted(self, model: str) -> bool:
        own = self.model_settings.get(model)
        return not ((own and own.id) or model).startswith(("local/", "function/"))

    def with_prices(self, prices: Mapping[str, tuple[float, float]]) -> Self:
        """A copy in which these models cost so many US dollars for a million prompt and completion tokens."""
        settings = dict(self.model_settings)
        for model, (per_input, per_output) in prices.items():
            if model not in self.called_models():
                raise InputError(f"--price: {describe_unknown('model', model, self.called_models())}")
            given = {"input_usd_per_million": per_input, "output_usd_per_million": per_output}
            settings[model] = ModelSettings.parse(dict(settings.get(model, {})) | given, "--price: ")
        return self.model_copy(update={"model_settings": settings})

    def elicitations_of(self, *agents: str) -> list[ElicitationName]:
        """For a model, or for the models of a team. Under logprobs, peers would have no arguments to show."""
        is_local = any(str(self.settings_of(model).id).startswith("local/") for model in agents)
        if self.elicitations:
            return list(dict.fromkeys(self.elicitations))
        return ["answer" if self.grader or (is_local and len(agents) > 1) else "logprobs" if is_local else "stated"]
