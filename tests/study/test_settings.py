"""A study gets the same checks from a file, from Python and from Prefect's form, and it can be stored."""

import json

import pytest

from alphalaw.errors import InputError
from alphalaw.store.bundles.study_file import build_study_file
from alphalaw.study.secrets import describe_secret
from alphalaw.study.settings import Study

LOW_EFFORT = {"parameters": {"reasoning_effort": "low"}}


@pytest.fixture(params=["file", "python", "form"])
def build_study(request, tmp_path):
    """Each of the three ways in which settings become a study."""

    def from_file(settings):
        (tmp_path / "study.yaml").write_text(json.dumps(settings))
        return Study.load(tmp_path / "study.yaml")

    return {"file": from_file, "python": lambda settings: Study(**settings), "form": Study.parse}[request.param]


def test_settings_for_a_mistyped_model_are_refused(build_study):
    with pytest.raises((InputError, ValueError), match=r"unknown model 'gpt-5\.3'; did you mean 'gpt-5\.2'"):
        build_study({"models": ["gpt-5.2"], "model_settings": {"gpt-5.3": LOW_EFFORT}})


@pytest.mark.parametrize(
    "settings",
    [
        {"parameters": {"extra_headers": {"Helicone-Auth": "Bearer hunter2"}}},
        {"parameters": {"headers": {"Ocp-Apim-Subscription-Key": "hunter2"}}},
        {"parameters": {"extra_headers": "Helicone-Auth: hunter2"}},
        {"headers_env": {"Helicone-Auth": "Bearer hunter2"}},
    ],
)
def test_a_headers_value_is_refused_without_being_shown(build_study, settings):
    with pytest.raises((InputError, ValueError), match="environment variable") as refused:
        build_study({"models": ["m"], "model_settings": {"m": settings}})
    assert "hunter2" not in str(refused.value)
    assert describe_secret("model_settings", {"m": settings}) or describe_secret("headers_env", settings["headers_env"])


def test_headers_that_hold_no_key_and_names_of_variables_pass(build_study):
    settings = {"parameters": {"extra_headers": {"anthropic-beta": "x"}}, "headers_env": {"Authorization": "TOKEN"}}
    assert (
        build_study({"models": ["m"], "model_settings": {"m": settings}}).settings_of("m").headers_env
        == settings["headers_env"]
    )
    assert (
        describe_secret("model_settings", {"m": settings})
        is describe_secret("headers_env", settings["headers_env"])
        is None
    )


def test_a_study_survives_being_stored():
    study = Study(paraphrase_2={"logprobs": "Letter only."}, conditions=["varied", {"name": "x", "steps": 2}])
    again = Study.model_validate_json(study.model_dump_json())
    assert (again, again.paraphrase_2.model_fields_set) == (study, {"logprobs"})


def test_a_variant_keeps_a_setting_that_it_puts_back_to_the_default(tmp_path):
    conditions = [{"name": "a", "like": "multistep", "steps": 1}, {"name": "b", "like": "a", "k": 3}]
    study = Study(conditions=[*conditions, {"name": "c", "like": "paraphrase_1"}])
    (tmp_path / "study.yaml").write_text(build_study_file(study.model_dump(mode="json")))
    for again in (Study.parse(study.model_dump(exclude_defaults=True)), Study.load(tmp_path / "study.yaml")):
        used = again.used_conditions()
        assert list(used) == ["multistep", "a", "b", "paraphrase_1", "c"]
        assert (used["b"].steps, used["b"].verifier, used["c"].question) == (1, "fallible", study.paraphrase_1.question)
    assert Study.load(tmp_path / "study.yaml", conditions=["b"]).condition_names() == ["multistep", "a", "b"]


def test_measuring_more_keeps_the_default_name():
    larger = Study(models=["a", "b"], limit=5, conditions=["k8"], steps=7, concurrency=2, budget=3)

    assert larger.default_name() == Study().default_name()


def test_each_setting_that_shapes_the_measurements_gives_another_default_name():
    variants = [{}, {"seed": 1}, {"samples": 8}, {"steps": 3}, {"replicate": "x"}]

    names = {Study(**settings).default_name() for settings in variants}

    assert len(names) == len(variants)
