"""A study gets the same checks from a file, from Python and from Prefect's form."""

import json

import pytest

from alphalaw import InputError, Study
from alphalaw.study.secrets import describe_secret

LOW = {"parameters": {"reasoning_effort": "low"}}


@pytest.fixture(params=["file", "python", "form"])
def way_in(request, tmp_path):
    def from_file(settings):
        (tmp_path / "study.yaml").write_text(json.dumps(settings))
        return Study.load(tmp_path / "study.yaml")

    return {"file": from_file, "python": lambda settings: Study(**settings), "form": Study.parse}[request.param]


def test_settings_for_a_mistyped_model_are_refused(way_in):
    with pytest.raises((InputError, ValueError), match=r"unknown model 'gpt-5\.3'; did you mean 'gpt-5\.2'"):
        way_in({"models": ["gpt-5.2"], "model_settings": {"gpt-5.3": LOW}})


def test_flags_may_choose_among_a_files_models_or_add_one(tmp_path):
    (path := tmp_path / "study.yaml").write_text(json.dumps({"models": ["a", "b"], "model_settings": {"a": LOW}}))
    chosen = Study.load(path, models=["b"])
    assert Study.parse(chosen.model_dump()).name == Study.load(path).default_name()
    path.write_text(json.dumps({"models": ["b"], "model_settings": {"a": LOW}}))
    assert Study.load(path, models=["a"]).settings_of("a").parameters == LOW["parameters"]


@pytest.mark.parametrize(
    "own",
    [
        {"parameters": {"extra_headers": {"Helicone-Auth": "Bearer hunter2"}}},
        {"parameters": {"headers": {"Ocp-Apim-Subscription-Key": "hunter2"}}},
        {"parameters": {"extra_headers": "Helicone-Auth: hunter2"}},
        {"headers_env": {"Helicone-Auth": "Bearer hunter2"}},
    ],
)
def test_a_headers_value_is_refused_without_being_shown(way_in, own):
    with pytest.raises((InputError, ValueError), match="environment variable") as refused:
        way_in({"models": ["m"], "model_settings": {"m": own}})
    assert "hunter2" not in str(refused.value)
    assert describe_secret("model_settings", {"m": own}) or describe_secret("headers_env", own["headers_env"])


def test_headers_that_hold_no_key_and_names_of_variables_pass(way_in):
    own = {"parameters": {"extra_headers": {"anthropic-beta": "x"}}, "headers_env": {"Authorization": "TOKEN"}}
    assert way_in({"models": ["m"], "model_settings": {"m": own}}).settings_of("m").headers_env == own["headers_env"]
    assert describe_secret("model_settings", {"m": own}) is describe_secret("headers_env", own["headers_env"]) is None
