"""Check a local model's readings of its thinking against plain transformers, and time them against the trace.

    python benchmarks/trace_readings.py WORKSPACE MODEL_ID

The workspace must hold one study of `local/MODEL_ID`, with cuts and the elicitation logprobs. The times mean something
only if its problems were run one at a time, as by raising `--limit` by one for each run.
"""

import json
import sys
from string import ascii_uppercase as LETTERS

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from alphalaw.models.local.next_word import SENTENCE_SUFFIX
from alphalaw.models.local.template import Template
from alphalaw.protocol.replies import choices
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace


def load_traces(workspace):
    """Yield each trace's call and the calls that read it, as dictionaries."""
    columns = ("call_id", "request", "reply", "latency_s", "created_at")
    with Database.open(workspace) as ledger:
        calls = {
            row[0]: dict(zip(columns, row, strict=True)) for row in ledger.run(f"select {','.join(columns)} from calls")
        }
        for (record,) in ledger.run("select record from trials where outcome = 'done'"):
            turns = json.loads(record)["turns"]
            reading_ids = dict.fromkeys(turn["call_ids"][0] for turn in turns)
            yield calls[turns[0]["cut"]["trace_call_id"]], [calls[call_id] for call_id in reading_ids]


def tokens_before_answer(template, call):
    """Return a reading's prompt, and any blank lines that the model wrote after it."""
    messages = json.loads(call["request"])["messages"]
    prompt = template.build_prompt(messages, {"enable_thinking": True}, continues_final_message=True)
    blank_lines = json.loads(call["reply"])["choices"][0]["message"].get("reasoning_content", "")
    return prompt.tokens + template.tokenizer.encode(blank_lines, add_special_tokens=False)


def stored_logprobs(call):
    """Return the log-probability of the first four letters, with the two parts of "A" joined again."""
    listed = dict(choices(json.loads(call["reply"]))[0].positions()[0].alternatives)
    return np.array(
        [np.logaddexp(listed[letter], listed.get(letter + SENTENCE_SUFFIX, -np.inf)) for letter in LETTERS[:4]]
    )


@torch.no_grad()
def compare(model, template, readings):
    """Yield the stored and the plain log-probabilities of each reading.

    The longest prompt is read whole. For the others, transformers' own cache is cropped to the part that they share.
    """
    letter_tokens = template.tokenizer.convert_tokens_to_ids(list(LETTERS[:4]))
    cache = DynamicCache(config=model.config)
    previous_tokens = []
    for call in reversed(readings):
        tokens = tokens_before_answer(template, call)
        n_shared = next(
            (n for n, pair in enumerate(zip(previous_tokens, tokens, strict=False)) if len(set(pair)) > 1), 0
        )
        if previous_tokens:
            cache.crop(n_shared - len(previous_tokens))
        logits = model(torch.tensor([tokens[n_shared:]]), past_key_values=cache, logits_to_keep=1).logits[0, -1]
        previous_tokens = tokens
        yield stored_logprobs(call), logits.log_softmax(-1)[letter_tokens].numpy()


def main(folder, model_id):
    template = Template(AutoTokenizer.from_pretrained(model_id))
    model = AutoModelForCausalLM.from_pretrained(model_id, dtype=torch.float32)
    for trace, readings in list(load_traces(Workspace.at(folder))):
        reading_s = max(call["created_at"] for call in readings) - trace["created_at"]
        usages = [json.loads(call["reply"])["usage"] for call in readings]
        n_read = sum(usage["prompt_tokens"] - usage["prompt_tokens_details"]["cached_tokens"] for usage in usages)
        n_written = json.loads(trace["reply"])["usage"]["completion_tokens"]
        print(f"Writing {n_written} tokens took {trace['latency_s']:.0f} s.")
        print(f"Its {len(readings)} readings took {reading_s:.0f} s, and read {n_read} tokens that were not cached.")

        stored, plain = np.array(list(compare(model, template, readings))).transpose(1, 0, 2)
        print(f"Log-probabilities differ by at most {abs(stored - plain).max():.2g}.")
        print(f"Probabilities differ by at most {abs(np.exp(stored) - np.exp(plain)).max():.2g}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
