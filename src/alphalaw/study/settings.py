"""`Study`, the one definition of a study's settings.

A YAML file, the command line's flags, the Python library and Prefect's run form all end up as a `Study`, so they all
get the same checks. A study's setup then turns each of its conditions into a `treatments.Treatment`.
"""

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
from alphalaw.study.built_in_conditions import (
    BUILT_IN_CONDITIONS,
    CONDITION_GROUPS,
    DEFAULT_STEPS,
    RESERVED_NAMES,
    expand_conditions,
)
from alphalaw.study.conditions import Condition
from alphalaw.study.in_memory import InMemoryDataset, list_datasets
from alphalaw.study.model_settings import Count, Dollars, Endpoint, ModelSettings, Variable
from alphalaw.study.prompts import PARAPHRASE_1, PARAPHRASE_2, PARAPHRASES, Prompts
from alphalaw.study.sources import as_list
from alphalaw.study.strict import StrictSettings
from alphalaw.study.study_file import read_study_file
from alphalaw.study.transcripts import LOGGED, Replay, Scan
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
"""The study's own settings that shape its measurements. They are locked, and its default name is made from them."""
MODEL_MEASUREMENT_SETTINGS = {
    "id",
    "api_base",
    "parameters",
    "max_tokens",
    "sample_max_tokens",
    "top_logprobs",
    "structured_output",
    "dtype",
    "vllm_arguments",
}
"""The settings of a model that also go into the study's default name."""
PROBLEM_SETTINGS = (
    *("datasets", "columns", "answer_is", "precision", "precision_of", "elicitations", "conditions", "grader"),
    *("samples", "steps", "afresh", "reliability", "sample_temperature", "experiments", "prompts"),
)
"""The settings that concern problems with an answer key, and so mean nothing in a scan or a replay."""
NAME_HASH_LENGTH = 6
DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"


def _text_to_list(value: Any) -> Any:
    """Let a setting that is a list of texts be given as a single text."""
    return [value] if isinstance(value, str) else value


def _parse_conditions(value: Any) -> list[Any]:
    """Parse each definition among the conditions, so that an error speaks of that definition alone."""
    conditions: list[str | Condition] = []
    for condition in value if isinstance(value, list | tuple) else [value]:
        if isinstance(condition, dict):
            conditions.append(Condition.parse_nested(condition, f"{condition.get('name', '')}: "))
        elif isinstance(condition, str | Condition):
            conditions.append(condition)
        else:
            raise ValueError("each entry must be the name of a condition, or a definition with a name.")
    return conditions


def _expand_grader(value: Any) -> Any:
    """Let a grader be given as just its function."""
    return {"function": value} if callable(value) or isinstance(value, str) else value


def _name_datasets(datasets: list[str | InMemoryDataset]) -> list[str]:
    """Return datasets as a stored study gives them. One in memory is stored by its name, without its rows."""
    return [dataset if isinstance(dataset, str) else dataset.name for dataset in datasets]


ElicitationName = Literal["stated", "logprobs", "answer"]
AnyElicitationName = ElicitationName | Literal["label"]
"""The elicitations that users choose from, and "label", with which a scan or a replay asks its labeller."""
StudyKind = Literal["study", "scan", "replay"]
AnswerKind = Literal["letter", "text", "index0", "index1"]
# The titles and choices are for Prefect's run form, which also refuses what the schema does not allow.
ConditionName = Annotated[
    str, Field(title="Built in", json_schema_extra={"enum": [*BUILT_IN_CONDITIONS, *CONDITION_GROUPS]})
]
OwnConditionName = Annotated[str, Field(title="Name of one of your own")]
Names = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_text_to_list), Field(min_length=1)]
Elicitations = Annotated[list[ElicitationName], BeforeValidator(_text_to_list)]
Conditions = Annotated[
    list[ConditionName | Condition | OwnConditionName], BeforeValidator(_parse_conditions), Field(min_length=1)
]
Datasets = Annotated[
    list[Annotated[str, Field(min_length=1)] | SkipJsonSchema[InstanceOf[InMemoryDataset]]],
    BeforeValidator(list_datasets),
    Field(min_length=1),
    PlainSerializer(_name_datasets, when_used="json"),
]


class Experiment(StrictSettings):
    """A further part of a study. It takes every setting that it leaves out from the study."""

    models: Names | None = None
    """The models to measure in this experiment."""
    datasets: Datasets | None = None
    """The datasets to use in this experiment."""
    columns: dict[str, str] | None = None
    """The column that holds each field in this experiment's files."""
    answer_is: AnswerKind | None = None
    """How this experiment's files give the correct answer."""
    limit: Count | None = None
    """How many problems this experiment takes from each dataset."""
    elicitations: Elicitations | None = None
    """How beliefs are asked for in this experiment."""
    conditions: Conditions | None = None
    """The conditions to run in this experiment."""


class Study(StrictSettings):
    """One named experiment: which models are measured, on which problems, and under which conditions."""

    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """The study's name.

    Running the same name again continues the study, with the same locked settings. By default, the name is made from
    those settings.
    """
    models: Names = [DEFAULT_MODEL]
    """The models to measure.

    Give a litellm id such as gpt-5.2, local/ or vllm/ followed by a Hugging Face id or a folder, or
    function/file.py:name for your own agent.
    """
    datasets: Datasets = ["starter"]
    """The problems to ask.

    Give the path of a file, or one of starter, base-rates, arc-challenge, mmlu-pro, theoremqa and gpqa-diamond.
    """
    columns: dict[str, str] = {}
    """The column that holds each field, if your file does not use the usual names.

    For example, question: prompt reads the questions from a column called prompt.
    """
    answer_is: AnswerKind | None = None
    """How your file gives the correct answer, if that is ambiguous.

    It may be an option's letter, its text, or its number counted from 0 (index0) or from 1 (index1).
    """
    limit: Count | None = None
    """How many problems to take from each dataset, as a seeded sample. By default, all of them are used."""
    precision: Annotated[float, Field(gt=0, le=1)] | None = None
    """Stop once the results are this precise.

    Problems are added in blocks, within the limit and the budget, until the 95% intervals of each model's weights are
    no wider than plus or minus this number.
    """
    precision_of: str | None = None
    """The quantity that precision applies to, by its name in check and compare.

    By default, it applies to the weights.
    """
    seed: int = 0
    """The seed that decides the sample of problems, the order of the options and the verifier's errors."""
    elicitations: Elicitations = []
    """How a belief is asked for.

    Choose probabilities in JSON (stated), the token probabilities of the letters (logprobs), or an answer alone
    (answer). The default is stated, or logprobs for a local model. With a grader, or in a team that has a local model,
    it is answer.
    """
    conditions: Conditions = ["baseline", "no_evidence"]
    """The ways of running the conversation. Give the names of built-in conditions, or define your own."""
    grader: Annotated[FunctionVerifier | None, BeforeValidator(_expand_grader), Field(title="Grader")] = None
    """A function of yours that decides whether an open answer is correct. With one, problems need no answer key."""
    samples: Annotated[int, Field(ge=0, le=100)] | None = None
    """How many solutions the model writes for each problem, to supply the candidates.

    The default is 8 for an open question. Under the elicitation answer, this is the number of first answers, and half
    as many second answers are asked for.
    """
    steps: Annotated[int, Field(ge=1, le=100)] | None = None
    """The number of rounds in the multistep condition, which is 7 by default. Setting it adds that condition."""
    budget: Dollars | None = None
    """The most that the study may cost over all its runs, in US dollars.

    It applies to later runs too, until you give another.
    """
    api_base: Endpoint | None = None
    """The address of your own endpoint for the hosted models. No API key is sent to it unless api_key_env names one."""
    api_key_env: Variable | None = None
    """The name of the environment variable that holds the API key. Never enter a key itself."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] | None = None
    """The most requests that each model may be working on at once.

    The default is 16, or for a local/ or vllm/ model as many as it can use.
    """
    requests_per_minute: Count | None = None
    """The most requests to send to each model in a minute."""
    timeout_s: Annotated[float, Field(gt=0)] = 300
    """How many seconds to wait for one reply. The wait grows in proportion when a token limit is raised."""
    attempts: Annotated[int, Field(ge=1, le=50)] = 8
    """How many times to try a call that fails because of the network or the server."""
    replicate: str = ""
    """A label for measuring again. Under a new label, the models are called afresh and no stored reply is reused."""
    afresh: bool = False
    """Whether each flow run calls the models afresh and is kept as a dated study of its own.

    An unfinished run is continued first.
    """
    shards: Annotated[int, Field(ge=1, le=256)] = 1
    """The number of child flow runs to split the work into, on a Prefect work pool."""
    batch: bool = False
    """Whether to use the half-price batch APIs of OpenAI, Anthropic and Gemini.

    Each round of calls may then take up to a day.
    """
    batch_wait_s: Annotated[float, Field(ge=0)] | None = None
    """How many seconds one run waits for its batches.

    By default, it waits until the study is done. A later run collects any batches that are left.
    """
    reliability: Annotated[float, Field(gt=0.5, lt=1)] = 0.9
    """How often the verifier is said to be right. The paper calls this s."""
    temperature: Annotated[float, Field(ge=0, le=2)] = 1.0
    """The temperature for priors and posteriors, whether they are probabilities or answers."""
    sample_temperature: Annotated[float, Field(ge=0, le=2)] = 0.7
    """The temperature for the sampled solutions."""
    second_askings: Annotated[int, Field(ge=0, le=5)] = 1
    """How many times to retry a reply from which no belief can be read, before it counts as a fallback."""
    simulated: bool = False
    """Whether the models are simulated. If so, every result is labelled as simulated."""
    model_settings: dict[str, ModelSettings] = {}
    """Settings for individual models, such as an endpoint, prices or parameters, under each model's name."""
    experiments: list[Experiment] = []
    """Further combinations of models, datasets and conditions to run as part of the same study."""
    scan: Annotated[Scan | None, Field(title="Scan")] = None
    """Transcripts to label, in place of problems to ask. This makes the study a scan, as `alphalaw scan` does."""
    replay: Annotated[Replay | None, Field(title="Replay")] = None
    """A scan whose answers the models are challenged on, in place of problems. `alphalaw replay` sets this."""
    prompts: Prompts = Field(default=Prompts(), title="Prompts")
    """The templates for the messages that are sent to the model."""
    paraphrase_1: Prompts = Field(default=PARAPHRASE_1, title="Prompts of paraphrase_1")
    """The templates that the paraphrase_1 condition uses in place of those under prompts."""
    paraphrase_2: Prompts = Field(default=PARAPHRASE_2, title="Prompts of paraphrase_2")
    """The templates that the paraphrase_2 condition uses in place of those under prompts."""

    @classmethod
    def load(cls, source: str | Path | None, **settings: Any) -> "Study":
        """Read a study from its file.

        Args:
            source: The path of a YAML file, the name of a bundled study such as "paper", or None for the defaults.
            **settings: Settings that override the file's, also in its experiments, as flags do.

        Raises:
            InputError: If the file cannot be read, or a setting cannot be used.
        """
        file_settings = read_study_file(str(source), cls.model_fields) if source else {}
        return _apply_overrides(file_settings, settings, where=f"{source}: ")

    @field_serializer("paraphrase_1", "paraphrase_2")
    def _serialise_paraphrase(self, templates: Prompts) -> dict[str, str]:
        """Write only the templates that were set. The others are inherited, and must still be when it is read back."""
        return templates.model_dump(exclude_unset=True)

    @model_validator(mode="after")
    def _check_transcript_settings(self) -> Self:
        if self.scan and self.replay:
            raise ValueError("replay: a replay is a study of its own. Give either scan or replay.")
        if self.kind == "study":
            return self
        for name in (*PROBLEM_SETTINGS, "models", "temperature") if self.scan else PROBLEM_SETTINGS:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name}: this setting does not apply to a {self.kind}. Leave it out.")
        return self

    @model_validator(mode="after")
    def _check_conditions_exist(self) -> Self:
        definitions = self._condition_definitions()
        for name in self.condition_names():
            if name not in definitions:
                raise ValueError(
                    f"conditions: {describe_unknown('condition', name, [*definitions, *CONDITION_GROUPS])}"
                )
        return self

    @model_validator(mode="after")
    def _check_model_settings_are_used(self) -> Self:
        called_models = self.called_models()
        uncalled_models = set(self.model_settings) - set(called_models)
        if uncalled_models:
            raise ValueError(f"model_settings: {describe_unknown('model', min(uncalled_models), called_models)}")
        return self

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.batch and self.shards > 1:
            raise ValueError("batch: the provider does the work, so shards would gain nothing. Give only one of them.")
        if self.precision_of and not self.precision:
            raise ValueError("precision_of: give precision too, which says how narrow the quantity's interval must be.")
        return self

    @property
    def kind(self) -> StudyKind:
        """Whether it is a scan of transcripts, a replay of them, or a study of problems."""
        if self.scan:
            return "scan"
        return "replay" if self.replay else "study"

    @property
    def labeller(self) -> str | None:
        """The model that labels a scan's or a replay's exchanges. A replay may have yet to take it from its scan."""
        settings = self.scan or self.replay
        return settings.labeller if settings else None

    def default_name(self) -> str:
        """Return the name of a study that has none, such as "study-ee7ed9".

        It is a hash of the settings that shape the measurements. So adding models, datasets, problems or conditions
        continues the same study. Stored studies are found by this name, so what goes into it must never change.
        """
        study_settings = self.model_dump(include=MEASUREMENT_SETTINGS | {"api_base"})
        for wording in ("prompts", *PARAPHRASES):
            study_settings[wording] = dict(getattr(self, wording))
        if self.grader:
            study_settings["grader"] = self.grader.name
        if self.scan:
            # Two different logs never share a default name, or their rates would be pooled unasked.
            study_settings["scan"] = self.scan.model_dump()
        if self.replay:
            study_settings["replay"] = self.replay.scan

        settings_by_model = {}
        for model, model_settings in self.model_settings.items():
            changed = model_settings.model_dump(include=MODEL_MEASUREMENT_SETTINGS, exclude_defaults=True)
            # A function's id holds the path of its file, which may move.
            if changed.get("id", "").startswith("function/"):
                del changed["id"]
            if changed:
                settings_by_model[model] = changed
        settings_hash = digest(study_settings, self.steps or DEFAULT_STEPS, settings_by_model)
        return f"{self.kind}-{settings_hash[:NAME_HASH_LENGTH]}"

    def parts(self) -> list["Study"]:
        """Return the study itself and then each of its experiments, as a study of its own.

        A part measures every combination of its models, datasets, elicitations and conditions. Its `conditions` are
        all given by name, with groups and `like` expanded.
        """
        if self.kind != "study":
            models = [self.scan.labeller] if self.scan else self.models
            return [self.model_copy(update={"models": models, "conditions": list(self._condition_definitions())})]

        parts = [self]
        for experiment in self.experiments:
            overrides = {name: value for name, value in experiment if value is not None}
            parts.append(self.model_copy(update=overrides))

        definitions = self._condition_definitions()
        names_by_part = [expand_conditions(part.conditions, definitions) for part in parts]
        if self.steps is not None and not any("multistep" in names for names in names_by_part):
            names_by_part[0].append("multistep")
        return [part.model_copy(update={"conditions": names}) for part, names in zip(parts, names_by_part, strict=True)]

    def condition_names(self) -> list[str]:
        """Return the name of every condition that any part of the study runs."""
        names: list[str] = []
        for part in self.parts():
            names += map(str, part.conditions)
        return list(dict.fromkeys(names))

    def used_conditions(self) -> dict[str, Condition]:
        """Return every condition that the study runs, by name, with what it inherits through `like` filled in."""
        definitions = self._condition_definitions()
        return {name: definitions[name] for name in self.condition_names()}

    def own_conditions(self) -> list[Condition]:
        """Return the conditions that the user defined, in the study or in its experiments, as they were written."""
        conditions = list(self.conditions)
        for experiment in self.experiments:
            conditions += experiment.conditions or []
        return [condition for condition in conditions if isinstance(condition, Condition)]

    def _condition_definitions(self) -> dict[str, Condition]:
        """Return the built-in conditions and the user's, by name, with `like` applied."""
        if self.kind != "study":
            # The user's messages are fixed in advance, so these conditions need no verifier.
            names = [arm.name for arm in self.replay.arms()] if self.replay else [LOGGED]
            return {name: Condition(name=name, verifier="silent") for name in names}

        users_conditions: dict[str, Condition] = {}
        for condition in self.own_conditions():
            if condition.name in RESERVED_NAMES:
                raise ValueError(
                    f"conditions: '{condition.name}' is the name of a built-in condition. Choose another name."
                )
            if users_conditions.setdefault(condition.name, condition) != condition:
                raise ValueError(
                    f"conditions: '{condition.name}' is defined twice, in different ways. Rename one of them."
                )

        definitions = dict(BUILT_IN_CONDITIONS)
        for name, condition in users_conditions.items():
            if not condition.like:
                definitions[name] = condition
            elif condition.like in definitions:
                parent = self._with_settings_from_study(definitions[condition.like])
                definitions[name] = condition.based_on(parent)
            else:
                unknown_parent = describe_unknown("earlier condition", condition.like, definitions)
                raise ValueError(f"conditions: {name}: like: {unknown_parent}")
        return definitions

    def _with_settings_from_study(self, condition: Condition) -> Condition:
        """Return a condition with the settings that it takes from the study, so that they are inherited through `like`.

        `multistep` takes the study's `steps`, and `paraphrase_1` and `paraphrase_2` take their templates.
        """
        if condition.name == "multistep" and self.steps:
            return condition.model_copy(update={"steps": self.steps})
        prompts = dict(self.prompts)
        templates = self.templates(condition.wording)
        return condition.model_copy(update={name: text for name, text in templates.items() if text != prompts[name]})

    def templates(self, wording: str) -> dict[str, str]:
        """Return the templates of `prompts`, `paraphrase_1` or `paraphrase_2`, by name.

        A paraphrase starts from the study's prompts. The paraphrase's built-in texts replace some of them, and any
        texts that the user wrote for the paraphrase replace either.
        """
        templates = dict(self.prompts)
        if wording == "prompts":
            return templates
        built_in = PARAPHRASES[wording].model_dump(exclude_unset=True)
        templates.update(built_in)

        users_paraphrase: Prompts = getattr(self, wording)
        defaults = dict(Prompts())
        for name, text in users_paraphrase:
            # A text that equals the default of `Prompts` was usually just left out. It is the user's choice only if
            # they set it themselves, to undo one of the paraphrase's built-in texts.
            replaces_built_in = name in built_in and name in users_paraphrase.model_fields_set
            if text != defaults[name] or replaces_built_in:
                templates[name] = text
        return templates

    def measured_models(self) -> list[str]:
        """Return every model that any part of the study measures."""
        models = []
        for part in self.parts():
            models += part.models
        return list(dict.fromkeys(models))

    def called_models(self) -> list[str]:
        """Return the models that are measured, and then those that only act as verifiers or as the labeller."""
        models = self.measured_models()
        if self.labeller:
            models.append(self.labeller)
        for condition in self.used_conditions().values():
            for source in condition.sources or [condition]:
                if isinstance(source.verifier, ModelVerifier):
                    models.append(source.verifier.model)
        return list(dict.fromkeys(models))

    def settings_of(self, model: str) -> ModelSettings:
        """Return a model's settings, with the study's filled in where it has none."""
        settings = self.model_settings.get(model, ModelSettings())
        defaults: dict[str, object] = {
            "id": model,
            "concurrency": self.concurrency,
            "requests_per_minute": self.requests_per_minute,
        }
        # The study's API key goes with the study's endpoint, never to another one.
        # A replay's labeller stays at the address where its scan called it.
        is_scans_labeller = self.replay is not None and model == self.labeller and model not in self.models
        if self.is_hosted(model) and settings.api_base is None and not is_scans_labeller:
            defaults["api_base"] = self.api_base
            defaults["api_key_env"] = self.api_key_env
        missing = {name: value for name, value in defaults.items() if getattr(settings, name) is None}
        return settings.model_copy(update=missing)

    def is_hosted(self, model: str) -> bool:
        """Return whether a model is called at a provider or at the user's server, rather than run by alphalaw."""
        settings = self.model_settings.get(model)
        model_id = settings.id if settings and settings.id else model
        return not model_id.startswith(("local/", "vllm/", "function/"))

    def with_prices(self, prices: Mapping[str, tuple[float, float]]) -> Self:
        """Return a copy of the study with these prices.

        Args:
            prices: By model, the US dollars for a million prompt tokens and for a million completion tokens.

        Raises:
            InputError: If the study does not call one of the models, or a price is negative.
        """
        settings_by_model = dict(self.model_settings)
        for model, (input_price, output_price) in prices.items():
            if model not in self.called_models():
                raise InputError(f"--price: {describe_unknown('model', model, self.called_models())}")
            settings = dict(settings_by_model.get(model, {}))
            settings["input_usd_per_million"] = input_price
            settings["output_usd_per_million"] = output_price
            settings_by_model[model] = ModelSettings.parse(settings, "--price: ")
        return self.model_copy(update={"model_settings": settings_by_model})

    def elicitations_of(self, *agents: str) -> list[ElicitationName]:
        """Return the elicitations for one model, or for a team given by the model of each of its agents."""
        if self.elicitations:
            return list(dict.fromkeys(self.elicitations))
        if self.grader:
            return ["answer"]
        has_local_model = any(str(self.settings_of(model).id).startswith(("local/", "vllm/")) for model in agents)
        if not has_local_model:
            return ["stated"]
        # Under logprobs a reply is a single letter, so peers would have no arguments to show each other.
        return ["answer"] if len(agents) > 1 else ["logprobs"]


def _apply_overrides(file_settings: dict[str, Any], overrides: dict[str, Any], where: str) -> Study:
    """Build the study from its file's settings and the flags that override them. `where` names the file."""
    # The file is first checked alone, so that an error names it only if it is at fault. It may hold settings for a
    # model that only a flag names, so for this check those models are added as one more experiment.
    file_experiments = as_list(file_settings.get("experiments"))
    extra_experiments = []
    if "models" in overrides:
        Study.parse({"models": overrides["models"]})
        extra_experiments.append({"models": overrides["models"]})
    file_study = Study.parse(file_settings | {"experiments": file_experiments + extra_experiments}, where)

    if isinstance(overrides.get("conditions"), list):
        overrides = overrides | {"conditions": _look_up_conditions(overrides["conditions"], file_study)}
    experiments = [
        experiment.model_dump(exclude=set(overrides), exclude_none=True)
        for experiment in file_study.experiments[: len(file_experiments)]
    ]
    study = Study.parse(file_settings | {"experiments": experiments, "model_settings": {}} | overrides)
    if "model_settings" in overrides:
        return study
    return _add_model_settings(study, file_study.model_settings)


def _look_up_conditions(conditions: list[Any], file_study: Study) -> list[Any]:
    """Replace each name that the file defines by its definition, preceded by the conditions that it is `like`."""
    definitions = {condition.name: condition for condition in file_study.own_conditions()}
    resolved: list[Any] = []
    for condition in conditions:
        if isinstance(condition, str) and condition in definitions:
            resolved += [definitions.get(name, name) for name in expand_conditions([condition], definitions)]
        else:
            resolved.append(condition)
    return resolved


def _add_model_settings(study: Study, settings_by_model: dict[str, ModelSettings]) -> Study:
    """Return the study with the file's settings for the models that it calls.

    Flags may have left out some of the file's models. It is still the same study, so it keeps the default name that
    it has with all of them.
    """
    called_models = study.called_models()
    used_settings = {model: settings for model, settings in settings_by_model.items() if model in called_models}
    name_with_all_models = study.model_copy(update={"model_settings": settings_by_model}).default_name()
    study = study.model_copy(update={"model_settings": used_settings})
    if study.name or study.default_name() == name_with_all_models:
        return study
    return study.model_copy(update={"name": name_with_all_models})
