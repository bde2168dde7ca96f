"""A study against a real llama.cpp server, beside `local/` on the same weights. Run with -s to see the figures."""

import json
import os
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.replies import choices
from alphalaw.store.ledger.database import Database
from harness import analyse, free_port, measure, select, until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROBLEMS = int(os.environ.get("ALPHALAW_TEST_LLAMA_PROBLEMS", "2"))
THINKING_TEMPLATE = r"""
{%- for turn in messages %}
    {{- '<|im_start|>' + turn.role + '\n' }}
    {%- if turn.reasoning_content %}{{ '<think>\n' + turn.reasoning_content + '\n</think>\n\n' }}{% endif %}
    {{- turn.content + '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n<think>\n' }}{% endif -%}
"""
"""Opens the thinking in every turn, so that whatever this small model writes counts as a trace in tags."""
BRIEF_REASONING = "Explain it in three short sentences, step by step."
pytestmark = pytest.mark.xdist_group("local")


def write_gguf(path):
    """Convert the model to llama.cpp's format, in float32."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config, vocabulary, chat = (
        json.loads(Path(hf_hub_download(MODEL, f"{name}.json")).read_text(encoding="utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens = vocabulary["model"]["vocab"]
    merges = vocabulary["model"]["merges"]
    special = {token["id"] for token in vocabulary["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(tokens, key=tokens.get))
    writer.add_token_types(
        [gguf.TokenType.CONTROL if id in special else gguf.TokenType.NORMAL for id in range(len(tokens))]
    )
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, weight in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring pairs, where transformers pairs a head's two halves.
            weight = weight.reshape(-1, 2, half_head, weight.shape[1]).transpose(1, 2).reshape(weight.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weight.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture
def chat_template():
    """The template that replaces the model's own, if any. A test sets it as a parameter."""


@pytest.fixture
def llama_server(tmp_path, chat_template):
    program = shutil.which(os.environ.get("ALPHALAW_TEST_LLAMA_SERVER", "llama-server"))
    if not program:
        pytest.skip("llama-server is not on PATH, and ALPHALAW_TEST_LLAMA_SERVER does not name it")
    weights = tmp_path / "model.gguf"
    log = tmp_path / "server.log"
    port = free_port()
    write_gguf(weights)
    options = f"--host 127.0.0.1 --port {port} --offline --threads 1 --ctx-size 4096 --no-warmup --flash-attn off"
    command = [program, "--model", weights, *options.split(), "--cache-type-k", "f32", "--cache-type-v", "f32"]
    if chat_template:
        command += ["--chat-template", chat_template]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:

        def is_ready():
            assert server.poll() is None, log.read_text()
            try:
                return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").status == 200
            except OSError:
                return False

        try:
            until(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            weights.unlink()


def replies_to_shared_conversations(workspace):
    """Return the server's reply and the local reply, for each conversation that both were given."""
    by_conversation = defaultdict(dict)
    with Database.open(workspace) as ledger:
        for model, request, reply in ledger.run("select model, request, reply from calls"):
            by_conversation[str(json.loads(request)["messages"])][model] = json.loads(reply)
    return [(replies["served"], replies["local"]) for replies in by_conversation.values() if len(replies) == 2]


def first_token_logprobs(reply):
    """Return the log-probabilities by token, with the two parts into which `local/` splits "A" joined again."""
    logprobs = dict(choices(reply)[0].positions()[0].alternatives)
    if "A" in logprobs and "A …" in logprobs:
        logprobs["A"] = np.logaddexp(logprobs["A"], logprobs["A …"])
    return logprobs


def test_its_logprobs_agree_with_local(llama_server, workspace):
    settings = {
        "served": {"id": "openai/smol", "api_base": llama_server, "concurrency": 2},
        "local": {"id": f"local/{MODEL}", "dtype": "float32"},
    }
    study = {"elicitations": ["logprobs"], "conditions": ["baseline"], "limit": PROBLEMS, "samples": 0}

    assert measure(workspace, models=list(settings), model_settings=settings, **study).left == 0

    pairs = replies_to_shared_conversations(workspace)
    assert len(pairs) > PROBLEMS
    logprob_gaps = []
    belief_gaps = []
    for served_reply, local_reply in pairs:
        assert served_reply["usage"]["prompt_tokens"] == local_reply["usage"]["prompt_tokens"]
        served = first_token_logprobs(served_reply)
        local = first_token_logprobs(local_reply)
        logprob_gaps += [abs(served[letter] - local[letter]) for letter in "ABCD" if letter in served]
        served_belief = ELICITATIONS["logprobs"].read(served_reply, "ABCD").probabilities
        local_belief = ELICITATIONS["logprobs"].read(local_reply, "ABCD").probabilities
        if served_belief and local_belief:
            belief_gaps.append(np.abs(np.subtract(served_belief, local_belief)).max())
    print(f"\n{len(logprob_gaps)} letters: log-probabilities differ by at most {max(logprob_gaps):.2g}")
    print(f"{len(belief_gaps)} beliefs that both gave: probabilities differ by at most {max(belief_gaps):.2g}")
    assert max(logprob_gaps) < 0.01
    assert max(belief_gaps) < 0.01


def cuts_of_both(workspace, server):
    """Cut the same traces on the server and under `local/`, and return the two turns and calls of each cut."""
    limits = {"sample_max_tokens": 128, "max_tokens": 1}
    settings = {
        "served": {"id": "openai/smol", "api_base": server, "concurrency": 2, **limits},
        "local": {"id": f"local/{MODEL}", "dtype": "float32", **limits},
    }
    along = {"name": "along", "cuts": 10, "sampling": BRIEF_REASONING}
    # At temperature 0 both write the same trace.
    study = {"elicitations": ["logprobs"], "conditions": [along], "temperature": 0, "second_askings": 0}
    assert measure(workspace, models=list(settings), model_settings=settings, limit=PROBLEMS, **study).left == 0
    analyse(workspace, only=[])
    rows = select(
        workspace,
        """with cuts as (from turns inner join calls on call_id = call_ids[-1] where call_id <> trace_call_id)
        select served, own from cuts as served inner join cuts as own using (problem_id, step)
        where served.model = 'served' and own.model = 'local'""",
    )
    return [(row["served"], row["own"]) for row in rows]


def test_its_curve_along_visible_reasoning_agrees_with_local(llama_server, workspace):
    cuts = cuts_of_both(workspace, llama_server)

    assert all(served["reasoning"] == own["reasoning"] for served, own in cuts)
    gaps_by_step = defaultdict(list)
    n_same_answers = 0
    for served, own in cuts:
        if served["answer"] and own["answer"]:
            gaps_by_step[own["step"]].append(served["confidence"] - own["confidence"])
            n_same_answers += served["answer"] == own["answer"]
    n_read = sum(map(len, gaps_by_step.values()))
    largest_gap = max(abs(np.mean(gaps)) for gaps in gaps_by_step.values())
    print(f"\n{len(cuts) // 11} traces. Both read {n_read} of {len(cuts)} cuts, {n_same_answers} with the same answer")
    print(f"The two curves of confidence differ by at most {largest_gap:.2g}")
    assert n_same_answers > 0.9 * n_read
    assert largest_gap < 0.05


@pytest.mark.parametrize("chat_template", [THINKING_TEMPLATE], ids=["tags"])
def test_it_continues_exactly_the_thinking_of_each_cut(llama_server, chat_template, workspace):
    from transformers import AutoTokenizer

    settings = {"served": {"id": "openai/smol", "api_base": llama_server, "max_tokens": 160}}
    along = {"name": "along", "cuts": 2, "logprobs": BRIEF_REASONING}
    study = {"elicitations": ["logprobs"], "conditions": [along], "temperature": 0, "second_askings": 0, "limit": 1}

    assert measure(workspace, models=["served"], model_settings=settings, **study).left == 0
    analyse(workspace, only=[])

    tokenizer = AutoTokenizer.from_pretrained(MODEL, chat_template=chat_template)
    cuts = select(workspace, "from turns inner join calls on call_id = call_ids[-1] where step > 0 order by step")
    assert len(cuts) == 2
    thinking = ""
    for cut in cuts:
        thinking += cut["reasoning"]
        question = json.loads(cut["request"])["messages"][:1]
        opening = tokenizer.apply_chat_template(question, add_generation_prompt=True, tokenize=False)
        assert cut["prompt_tokens"] == len(tokenizer.encode(f"{opening}{thinking}\n</think>\n\n"))
