"""Study files, and what a study's name is bound to."""

import json

import pytest

from alphalaw.errors import InputError
from alphalaw.study.settings import Study
from alphalaw.study.study_file import BUNDLED_STUDIES
from harness import in_ledger, measure


@pytest.fixture
def load(tmp_path):
    def from_text(text, **flags):
        (tmp_path / "study.yaml").write_bytes(text.encode())
        return Study.load(str(tmp_path / "study.yaml"), **flags)

    return from_text


def test_flags_override_the_file_and_its_experiments(load, tmp_path):
    (tmp_path / "mine.csv").touch()
    text = "\ufeffName: 007\r\nmodels: a\r\ndatasets: [mine.csv]\r\nlimit: 9\r\nseed: 010\r\n"
    text += "experiments: [{limit: 500, conditions: k8}]"
    study = load(text, limit=3, steps=2)
    assert study.seed == 10
    assert (study.name, study.models, study.datasets) == ("007", ["a"], [str(tmp_path / "mine.csv")])
    assert [(part.limit, part.conditions) for part in study.parts()] == [
        (3, ["baseline", "no_evidence", "multistep"]),
        (3, ["k8"]),
    ]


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


@pytest.mark.parametrize("name", BUNDLED_STUDIES)
def test_bundled_studies_load(name):
    study = Study.load(name)
    assert study.name == name
    assert len(study.condition_names()) >= 2


def test_the_default_name_follows_only_from_what_shapes_measurements():
    extended = Study(models=["a", "b"], limit=5, conditions=["k8"], steps=7, concurrency=2, budget=3)
    assert extended.default_name() == Study().default_name()
    assert (
        len(
            {
                Study(**each).default_name()
                for each in ({}, {"seed": 1}, {"samples": 8}, {"steps": 3}, {"replicate": "x"})
            }
        )
        == 5
    )


def test_a_name_is_extended_but_never_changed(workspace, server, problems):
    path = problems(8)
    base = {"name": "s", "models": ["openai/a"], "datasets": [str(path)], "api_base": server.url, "limit": 2}
    assert [measure(workspace, **base | more).n_new_replies for more in ({}, {}, {"limit": 4}, {"steps": 2})] == [
        6,
        0,
        6,
        pytest.approx(3, abs=1),
    ]
    assert measure(workspace, **base | {"models": ["openai/b"]}).n_new_replies == 6
    assert measure(workspace, **base | {"name": "shares"}).n_new_replies == 0
    assert measure(workspace, **base | {"name": "fresh", "replicate": "again"}).n_new_replies == 6
    before = len(server.received)
    changes = {"seed": 1, "steps": 3, "reliability": 0.8, "api_base": server.root, "prompts": {"system": "Be brief."}}
    for setting, value in changes.items():
        with pytest.raises(InputError, match=f"Study 's' was measured with {setting}"):
            measure(workspace, **base | {setting: value})
    path.write_text(path.read_text().replace("which one holds", "which one is true"))
    with pytest.raises(InputError, match="edited or removed"):
        measure(workspace, **base)
    assert len(server.received) == before
    assert measure(workspace, **base | {"name": "edited"}).n_new_replies == 6
    assert in_ledger(workspace, "select count(*) from calls") == len(server.received)


def test_editing_a_problem_that_has_no_id_is_refused_too(workspace, server, tmp_path):
    path = tmp_path / "mine.jsonl"
    settings = {"models": ["openai/a"], "datasets": [str(path)], "api_base": server.url}
    path.write_text(json.dumps({"question": "Item 1?", "options": ["right", "wrong"], "answer": "A"}))
    measure(workspace, **settings)
    path.write_text(path.read_text().replace('"A"', '"B"'))
    with pytest.raises(InputError, match="edited or removed"):
        measure(workspace, **settings)
