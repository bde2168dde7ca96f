"""Which weights are loaded: folders, adapters, and several models in turn."""

import json

import pytest

from alphalaw.errors import InputError
from alphalaw.models.local.weights import find_weights
from local_requests import LOGPROBS, chat, letter_logprobs

pytestmark = pytest.mark.xdist_group("local")
QUESTION = chat("Which one?")
find_weights_afresh = find_weights.__wrapped__


@pytest.fixture
def loaded_folders(monkeypatch):
    """The name of each folder from which a whole model is loaded, in order."""
    from transformers import AutoModelForCausalLM

    names = []
    load = AutoModelForCausalLM.from_pretrained

    def record_and_load(path, **options):
        names.append(str(path).rpartition("/")[2])
        return load(path, **options)

    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", record_and_load)
    return names


def test_a_folders_version_follows_its_weights(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_bytes(b"one")
    before = find_weights_afresh(str(tmp_path), "float32")
    (tmp_path / "model.safetensors").write_bytes(b"two")
    assert find_weights_afresh(str(tmp_path), "float32").version != before.version


def test_an_adapters_version_follows_its_base(tmp_path):
    for name in ("base", "adapter"):
        (tmp_path / name).mkdir()
    (tmp_path / "adapter/adapter_config.json").write_text(json.dumps({"base_model_name_or_path": f"{tmp_path}/base"}))
    versions = set()
    for config in ("{}", "{ }"):
        (tmp_path / "base/config.json").write_text(config)
        find_weights.cache_clear()
        versions.add(find_weights(f"{tmp_path}/adapter", "float32").version)
    assert len(versions) == 2


@pytest.mark.parametrize(
    ("adapter_config", "cause"),
    [
        ("{}", "names no base model"),
        ("cut off", "names no base model"),
        ('{"base_model_name_or_path": "FOLDER"}', "is an adapter too"),
        ('{"base_model_name_or_path": "FOLDER/.."}', "base model of the adapter .* has no config.json"),
    ],
)
def test_an_adapter_without_a_usable_base_is_refused(adapter_config, cause, tmp_path):
    (tmp_path / "adapter_config.json").write_text(adapter_config.replace("FOLDER", str(tmp_path)))
    with pytest.raises(InputError, match=cause):
        find_weights(str(tmp_path), "float32")


def test_a_folder_has_no_revisions(tmp_path):
    with pytest.raises(InputError, match="only a model on the hub has revisions"):
        find_weights(f"{tmp_path}@main", "float32")


def test_damaged_weights_are_named_as_such(save, runner, tmp_path):
    save()
    (tmp_path / "model/model.safetensors").write_bytes(b"cut off")
    with pytest.raises(InputError, match="cannot load it"):
        runner.ask(QUESTION)


def test_a_model_and_its_judge_stay_loaded_and_a_finished_model_does_not(tiny, runner, tmp_path, loaded_folders):
    for name in "abj":
        tiny.save_tiny_model(tmp_path / name)
    for name in "ajajajbjbjbabjabj":
        runner.ask(QUESTION, model=tmp_path / name)
    assert "".join(loaded_folders) == "ajabja"


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_adapters_share_their_base_and_each_equals_peft(family, tiny, save, runner, tmp_path, loaded_folders):
    base, tokenizer = save(family=family)
    adapter_settings = {
        "attention": {},
        "mlp": {"target_modules": ["up_proj"]},
        "head": {"target_modules": ["q_proj", "lm_head"]},
        "dora": {"use_dora": True},
        "own_norm": {"modules_to_save": ["post_attention_layernorm"]},
        "own_head": {"modules_to_save": ["lm_head"]},
    }
    models = {"model": base}
    for seed, (name, settings) in enumerate(adapter_settings.items()):
        models[name] = tiny.save_tiny_adapter(tmp_path / name, tmp_path / "model", seed, **settings)
    expected = {name: tiny.plain_letter_logprobs(model, tokenizer, QUESTION) for name, model in models.items()}
    assert len({round(logprobs[0], 2) for logprobs in expected.values()}) == len(models)
    loaded_folders.clear()

    for name in 2 * list(models):
        reply = runner.ask(QUESTION, model=tmp_path / name, **LOGPROBS)
        assert letter_logprobs(reply) == pytest.approx(expected[name], abs=1e-4), name
    assert loaded_folders == ["model"]


def test_an_adapter_on_the_last_layer_runs_in_bfloat16(tiny, save, runner, tmp_path):
    _, tokenizer = save()
    adapted = tiny.save_tiny_adapter(tmp_path / "adapter", tmp_path / "model", target_modules=["q_proj", "lm_head"])
    reply = runner.ask(QUESTION, model=tmp_path / "adapter", dtype="bfloat16", **LOGPROBS)
    assert letter_logprobs(reply) == pytest.approx(tiny.plain_letter_logprobs(adapted, tokenizer, QUESTION), abs=0.2)


def test_an_adapter_brings_its_own_chat_template(tiny, save, runner, tmp_path):
    _, tokenizer = save(template=None)
    tiny.save_tiny_adapter(tmp_path / "adapter", tmp_path / "model")
    tokenizer.chat_template = "Hi"
    tokenizer.save_pretrained(tmp_path / "adapter")
    assert runner.ask(QUESTION, model=tmp_path / "adapter")["usage"]["prompt_tokens"] == len("Hi")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bias": "all"}, "changes the weights of its base"),
        ({"init_lora_weights": "pissa"}, "changes the weights of its base"),
        ({"target_modules": ["q_proj", "k_proj", "v_proj"]}, "do not match its base"),
        ({"target_modules": ["q_proj"]}, "do not match its base"),
        ({"r": 4}, "do not match its base|cannot load it"),
    ],
)
def test_an_adapter_that_would_give_wrong_numbers_is_refused(change, cause, tiny, save, runner, tmp_path):
    base, tokenizer = save()
    tiny.save_tiny_adapter(tmp_path / "adapter", tmp_path / "model")
    config = tmp_path / "adapter/adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))

    with pytest.raises(InputError, match=cause):
        runner.ask(QUESTION, model=tmp_path / "adapter")
    expected = tiny.plain_letter_logprobs(base, tokenizer, QUESTION)
    assert letter_logprobs(runner.ask(QUESTION, **LOGPROBS)) == pytest.approx(expected, abs=1e-4)


def test_an_adapter_that_holds_retrained_embeddings_is_refused(tiny, save, runner, tmp_path):
    save()
    adapted = tiny.save_tiny_adapter(tmp_path / "adapter", tmp_path / "model")
    adapted.get_input_embeddings().weight.data += 1
    adapted.save_pretrained(tmp_path / "adapter", save_embedding_layers=True)
    with pytest.raises(InputError, match="changes the weights of its base"):
        runner.ask(QUESTION, model=tmp_path / "adapter")
