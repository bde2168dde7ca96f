"""The `local/` engine on the CPU, beside a plain transformers loop over the same conversations.

Each problem has the three conversations of the default study: a prior, a posterior and the placebo's posterior. Both
sides are timed after their model has loaded.
"""

import asyncio
import time
from string import ascii_uppercase as LETTERS

import numpy as np
import psutil

from alphalaw.datasets.dataset import load_dataset
from alphalaw.models.local import engine
from alphalaw.models.local.devices import default_concurrency, default_dtype
from alphalaw.models.local.jobs import Job, Sampling
from alphalaw.models.local.weights import find_weights
from alphalaw.study.prompts import Prompts

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEVICES = ("cpu",)
WARM_UP = [[{"role": "user", "content": "Hello"}]]


def ours_and_plain(dataset, limit):
    """Return the times of both sides, and the largest difference between their log-probabilities of B."""
    problems = [conversations_of(problem) for problem in load_dataset(dataset).problems[:limit]]
    dtype = default_dtype(DEVICES)
    our_seconds, our_cpu_seconds, our_logprobs = time_after_warm_up(build_engine(dtype), problems)
    # A new worker has an empty cache, so the next repeat starts as this one did.
    engine.stop_idle_workers()
    plain_seconds, plain_cpu_seconds, plain_logprobs = time_after_warm_up(build_plain_loop(dtype), problems)
    return {
        "ours_s": our_seconds,
        "plain_s": plain_seconds,
        "speed_up": plain_seconds / our_seconds,
        "speed_up_in_cpu_time": plain_cpu_seconds / our_cpu_seconds,
        "largest_difference": abs(our_logprobs - plain_logprobs).max(),
    }


def conversations_of(problem):
    prompts = Prompts()
    options = "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, problem.options, strict=False))

    def user_turn(text):
        return {"role": "user", "content": f"{text}\n\n{prompts.logprobs}"}

    prior = [user_turn(prompts.question.format(question=problem.question, options=options))]
    answered = [*prior, {"role": "assistant", "content": "B"}]
    feedback = prompts.feedback.format(letter="C", reliability="90%")
    return [prior, [*answered, user_turn(feedback)], [*answered, user_turn(prompts.no_evidence)]]


def cpu_seconds():
    """Return the CPU time of this process and of the engine's worker."""
    processes = [psutil.Process(), *psutil.Process().children()]
    return sum(process.cpu_times().user + process.cpu_times().system for process in processes)


def time_after_warm_up(read_letters, problems):
    read_letters([WARM_UP])
    start = time.perf_counter()
    cpu_start = cpu_seconds()
    logprobs = np.array(read_letters(problems))
    return time.perf_counter() - start, cpu_seconds() - cpu_start, logprobs


def build_engine(dtype):
    weights = find_weights(MODEL, dtype)
    sampling = Sampling(max_tokens=1, top_logprobs=20, word_letters=("A",))

    async def read_b(messages):
        reply = await engine.complete(Job(weights, messages, sampling), DEVICES)
        alternatives = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        return next(alternative["logprob"] for alternative in alternatives if alternative["token"] == "B")

    async def read_problem(conversations, slots):
        prior, *posteriors = conversations
        async with slots:
            return [await read_b(prior), *await asyncio.gather(*map(read_b, posteriors))]

    async def read_all(problems):
        slots = asyncio.Semaphore(default_concurrency(DEVICES))
        return await asyncio.gather(*(read_problem(conversations, slots) for conversations in problems))

    return lambda problems: asyncio.run(read_all(problems))


def build_plain_loop(dtype):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype).eval()

    @torch.inference_mode()
    def read_b(messages):
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        logits = model(**prompt, logits_to_keep=1, use_cache=False).logits[0, -1]
        return logits.float().log_softmax(dim=0)[tokenizer.convert_tokens_to_ids("B")].item()

    return lambda problems: [list(map(read_b, conversations)) for conversations in problems]
