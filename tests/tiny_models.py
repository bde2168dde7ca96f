"""Models of any family with a few thousand random weights, saved as a user's model folder would be."""

from itertools import pairwise

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

CHAT = "{% for turn in messages %}<{{ turn.role }}>{{ turn.content }}<end>{% endfor %}<assistant>"
SPECIAL = ["<pad>", "<end>", "<think>", "</think>", "<|start|>", "<|channel|>", "<|message|>"]
TOKENS = [*SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet())]
SIZES = {
    "vocab_size": 272,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 2048,
    "initializer_range": 0.2,
    "pad_token_id": 0,
    "bos_token_id": 0,
    "eos_token_id": 1,
}
WINDOW = {"sliding_window": 6}
MIXED = WINDOW | {"layer_types": ["sliding_attention", "full_attention"]}
TWICE_MIXED = WINDOW | {"layer_types": 2 * MIXED["layer_types"], "num_hidden_layers": 4}
QWEN_WINDOW = WINDOW | {"use_sliding_window": True, "max_window_layers": 1}
EXPERTS = {"num_experts": 4, "num_local_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
LINEAR = {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "shared_expert_intermediate_size": 16,
}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
PER_LAYER = {"vocab_size_per_layer_input": 272, "hidden_size_per_layer_input": 8}
NO_GROUPS = {"num_key_value_heads": 4, "head_dim": None}
PARTICULARS = {
    "bloom": NO_GROUPS,
    "cohere": {"logit_scale": 1.0},
    "cohere2": MIXED | {"logit_scale": 1.0},
    "exaone4": MIXED,
    "falcon": NO_GROUPS,
    "gemma2": MIXED,
    "gemma3_text": MIXED,
    "gemma4_text": PER_LAYER | {"global_head_dim": 16, "num_kv_shared_layers": 2} | TWICE_MIXED,
    "gpt2": NO_GROUPS,
    "gpt_neo": NO_GROUPS | {"attention_types": [[["global", "local"], 1]], "window_size": 6},
    "gpt_neox": NO_GROUPS,
    "gpt_oss": MIXED | EXPERTS,
    "gptj": NO_GROUPS | {"rotary_dim": 4},
    "granitemoe": EXPERTS,
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "lfm2_moe": EXPERTS | {"layer_types": ["conv", "full_attention"], "num_dense_layers": 1},
    "ministral": MIXED,
    "ministral3": WINDOW,
    "mistral": WINDOW,
    "mixtral": WINDOW | EXPERTS,
    "olmo3": MIXED,
    "olmoe": EXPERTS,
    "opt": NO_GROUPS | {"ffn_dim": 32, "word_embed_proj_dim": 32, "init_std": 0.2},
    "phi3": WINDOW,
    "qwen2": QWEN_WINDOW,
    "qwen3": QWEN_WINDOW,
    "qwen3_5_moe_text": LINEAR | EXPERTS,
    "qwen3_5_text": LINEAR,
    "qwen3_moe": QWEN_WINDOW | EXPERTS,
    "qwen3_next": LINEAR | EXPERTS,
    "smollm3": MIXED | {"no_rope_layers": [1, 0], "use_sliding_window": True},
    "starcoder2": WINDOW,
}
COMPOSITES = {
    "gemma3": {"vision_config": VISION | {"image_size": 8, "patch_size": 4}, "mm_tokens_per_image": 4},
    "gemma4": {},
    "qwen3_5": {},
    "qwen3_5_moe": {},
}


def settings(family):
    return {name: value for name, value in (SIZES | PARTICULARS.get(family, {})).items() if value is not None}


def save_tiny_model(folder, family="llama", template=CHAT, script=()):
    """With a script, the model follows each of those tokens with the next, and ignores all that came before."""
    is_composite = family in COMPOSITES
    given = COMPOSITES[family] | {"text_config": settings(f"{family}_text")} if is_composite else settings(family)
    config = AutoConfig.for_model(family, **given)
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    if script:
        _teach(model, [TOKENS.index(token) for token in script])
    model.save_pretrained(folder)
    config.save_pretrained(folder)
    by_byte = Tokenizer(models.BPE({token: id for id, token in enumerate(TOKENS)}, []))
    by_byte.pre_tokenizer, by_byte.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    by_byte.add_special_tokens(SPECIAL if script else SPECIAL[:2])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=by_byte, eos_token="<end>", chat_template=template)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@torch.no_grad()
def _teach(model, script):
    for layer in model.model.layers:
        layer.self_attn.o_proj.weight.zero_()
        layer.mlp.down_proj.weight.zero_()
    model.lm_head.weight.zero_()
    for place, (token, following) in enumerate(pairwise(script)):
        model.model.embed_tokens.weight[token] = torch.eye(SIZES["hidden_size"])[place]
        model.lm_head.weight[following, place] = 5


def save_tiny_adapter(folder, base_folder, seed=0, **settings):
    """Save a LoRA adapter with random weights for a saved model, and return the adapted model."""
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(seed)
    defaults = {"r": 2, "target_modules": ["q_proj", "v_proj"], "init_lora_weights": False, "lora_dropout": 0.5}
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(base_folder), LoraConfig(**defaults | settings))
    for name, parameter in model.named_parameters():
        if "modules_to_save" in name:
            parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return model.eval()


@torch.inference_mode()
def plain_logprobs(model, tokenizer, text):
    """Return the log-probabilities after each token of a text, from one forward pass with no batch and no cache."""
    tokens = tokenizer.encode(text, add_special_tokens=False)
    return model(torch.tensor([tokens])).logits[0].log_softmax(dim=1)


def plain_letter_logprobs(model, tokenizer, messages, prefill=""):
    """Return the log-probabilities of A, B and C after a conversation, from a plain forward pass."""
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + prefill
    return plain_logprobs(model, tokenizer, text)[-1, tokenizer.convert_tokens_to_ids(list("ABC"))].tolist()
