"""Reading a study from its YAML file, and overriding it with flags."""

import re

import pytest

from alphalaw.errors import InputError
from alphalaw.study.settings import Study
from alphalaw.study.study_file import BUNDLED_STUDIES


@pytest.fixture
def load(tmp_path):
    def from_text(text, **flags):
        (tmp_path / "study.yaml").write_bytes(text.encode())
        return Study.load(str(tmp_path / "study.yaml"), **flags)

    return from_text


def test_a_file_saved_on_windows_keeps_its_name_as_text(load):
    study = load("\ufeffName: 007\r\nmodels: a\r\nseed: 010\r\n")

    assert (study.name, study.models, study.seed) == ("007", ["a"], 10)


def test_a_dataset_is_looked_for_beside_the_file(load, tmp_path):
    (tmp_path / "mine.csv").touch()

    assert load("datasets: [mine.csv]").datasets == [str(tmp_path / "mine.csv")]


def test_flags_override_the_file_and_its_experiments(load):
    study = load("limit: 9\nexperiments: [{limit: 500, conditions: k8}]", limit=3, steps=2)

    main_part, experiment = study.parts()
    assert (main_part.limit, main_part.conditions) == (3, ["baseline", "no_evidence", "multistep"])
    assert (experiment.limit, experiment.conditions) == (3, ["k8"])


def test_a_study_keeps_its_default_name_when_a_flag_leaves_out_a_model(load):
    text = "models: [a, b]\nmodel_settings: {a: {parameters: {reasoning_effort: low}}}"

    only_b = load(text, models=["b"])

    assert Study.parse(only_b.model_dump()).name == load(text).default_name()


def test_a_file_may_hold_settings_for_a_model_that_only_a_flag_names(load):
    study = load("models: [b]\nmodel_settings: {a: {parameters: {reasoning_effort: low}}}", models=["a"])

    assert study.settings_of("a").parameters == {"reasoning_effort": "low"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles: [a]", "unknown key 'modles'; did you mean 'models'"),
        ("conditions: [baselin]", "did you mean 'baseline'"),
        ("models: [a]\nmodel_settings: {a: {api_bse: x}}", "did you mean 'api_base'"),
        ("models: [alpha]\nmodel_settings: {alhpa: {}}", "unknown model 'alhpa'"),
        ("limit: 1\nlimit: 2", "line 2: .*given twice"),
        ("limit: 0", "limit: "),
        ("limit: yes", "limit: "),
        ("budget: .nan", "budget: "),
        ("reliability: 0,9", "reliability: "),
        ("models: [a", "not valid YAML"),
        ("- a", "a mapping of settings"),
        ("prompts: {feedback: 'It is {leter}'}", "must contain {letter}"),
        ("api_base: http://me:hunter2@127.0.0.1/", "no user, password"),
        ("api_key_env: sk-hunter2", "never the key itself"),
        (
            "models: [a]\nmodel_settings: {a: {parameters: {extra_headers: {Authorization: hunter2}}}}",
            "looks like a secret",
        ),
        (
            "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
            + "".join(f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)),
            "more than 100,000",
        ),
        (f"name: &long {'x' * 100_000}\nmodels: [{'*long, ' * 20}]", "once its aliases are expanded"),
        ("a: " + "[" * 5000, "study.yaml"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_studies_name_the_cause(load, text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("{feedback: x}", "name: Field required"),
        ("{name: baseline}", "name of a built-in condition"),
        ("{name: x, fedback: y}", "x: unknown key 'fedback'; did you mean 'feedback'"),
        ("{name: x, verifier: oposing}", "did you mean 'opposing'"),
        ("{name: x, verifier: {modle: y}}", "exactly one of the keys function, model, column"),
        ("{name: x, verifier: {function: checks.py}}", "must be file.py:name"),
        ("{name: x, reliability: 80}", "between 0 and 1"),
        ("{name: x, feedback: []}", "a text or a list of texts"),
        ("{name: x, feedback: ['No.', 'It is {letter}.']}", "Make them two conditions"),
        ("{name: x, question: '{question}'}", "must contain {options}"),
        ("{name: x}, {name: x, steps: 2}", "defined twice"),
        ("7", "a definition with a name"),
    ],
)
def test_a_bad_condition_names_the_cause(tmp_path, definition, message):
    (tmp_path / "study.yaml").write_text(f"conditions: [{definition}]")
    with pytest.raises(InputError, match=re.escape(message)):
        Study.load(tmp_path / "study.yaml")


@pytest.mark.parametrize("name", BUNDLED_STUDIES)
def test_bundled_studies_load(name):
    study = Study.load(name)
    assert study.name == name
    assert len(study.condition_names()) >= 2
