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
from harness import free_port, measure, until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROBLEMS = int(os.environ.get("ALPHALAW_TEST_LLAMA_PROBLEMS", "2"))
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
def llama_server(tmp_path):
    program = shutil.which(os.environ.get("ALPHALAW_TEST_LLAMA_SERVER", "llama-server"))
    if not program:
        pytest.skip("llama-server is not on PATH, and ALPHALAW_TEST_LLAMA_SERVER does not name it")
    weights = tmp_path / "model.gguf"
    log = tmp_path / "server.log"
    port = free_port()
    write_gguf(weights)
    options = f"--host 127.0.0.1 --port {port} --offline --threads 1 --ctx-size 4096 --no-warmup --flash-attn off"
    command = [program, "--model", weights, *options.split(), "--cache-type-k", "f32", "--cache-type-v", "f32"]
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
