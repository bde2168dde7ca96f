"""A model's parameter either takes effect or is refused."""

import pytest

import alphalaw
from alphalaw import InputError, Study
from alphalaw.models.route import Route
from alphalaw.protocol.messages import user_turn
from alphalaw.protocol.requests import Request
from harness import in_ledger, measure

pytestmark = pytest.mark.xdist_group("local")
TEMPLATE = (
    "{% for turn in messages %}{{ turn.content }};{% endfor %}"
    "{% if enable_thinking %}?{% else %}<think></think>\n{% endif %}"
)


@pytest.fixture
def local(tmp_path, problems):
    from tiny_models import save_tiny_model

    script = ["?", "<think>", "h", "m", "</think>", "Ċ", "B", "<end>"]
    save_tiny_model(tmp_path / "tiny", template=TEMPLATE, script=script)

    def settings(**parameters):
        own = {"id": f"local/{tmp_path}/tiny", "parameters": parameters, "dtype": "float32"}
        return {"models": ["tiny"], "model_settings": {"tiny": own}, "datasets": [str(problems(1))]}

    return settings


@pytest.mark.parametrize("name", ["revision", "top_p"])
def test_a_local_model_refuses_a_parameter_that_its_template_lacks(workspace, local, name):
    with pytest.raises(InputError, match=f"tiny.*'{name}'|'{name}' of tiny"):
        alphalaw.plan(Study(**local(**{name: "step1000"})), workspace.root)


def test_a_local_model_is_given_its_parameters(workspace, local):
    measure(workspace, **local(enable_thinking=True), conditions=["baseline"])
    assert "<think>hm</think>" in in_ledger(workspace, "select reply from calls where stage = 'prior'")


def test_replies_that_were_made_without_the_parameters_serve_only_their_own_study(local, notices):
    study = Study(**local(enable_thinking=True))
    request = Request("prior", [user_turn("Why?")])

    def key(route):
        return route.call_id(request, route.requested_parameters(request))

    new = Route(study, "tiny")
    recorded = {name: value for name, value in new.locked_settings().items() if name != "applies_parameters"}
    stored = Route(study, "tiny", recorded)
    assert key(Route(study, "tiny", new.locked_settings())) == key(new) != key(stored)
    assert stored.locked_settings() == recorded
    assert "made without its parameters" in notices[-1]


@pytest.mark.parametrize(
    "own", [{"parameters": {"revision": "main"}}, {"parameters": {"rpm": 1}}, {"dtype": "float32"}]
)
def test_a_hosted_model_refuses_a_setting_that_would_be_ignored(own):
    with pytest.raises(InputError, match=r"would have no effect|applies only to a local"):
        Route(Study(models=["gpt-5.2"], model_settings={"gpt-5.2": own}), "gpt-5.2")
