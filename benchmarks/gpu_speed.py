"""The `local/` engine on one GPU, beside batched transformers. Run it with `make bench ARGS=gpu`.

The model has Llama-3.1-8B's shape and random weights, and the problems are random words with the lengths of MMLU-Pro's.
So nothing is downloaded, the times are real, and the answers mean nothing. It needs 16 GB in the temporary folder.
"""

import asyncio
import gc
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from alphalaw.models.local import engine
from alphalaw.models.local.devices import default_concurrency
from alphalaw.models.local.jobs import Job, Sampling
from alphalaw.models.local.weights import find_weights
from alphalaw.study.prompts import Prompts
from timing import BIN, timed

LETTERS = tuple("ABCDEFGHIJ")
CHAT_TEMPLATE = "{% for turn in messages %}{{ turn.role }}\n{{ turn.content }}<end>{% endfor %}assistant\n"
PLAIN_BATCH_ROWS = 32
WARM_UP_PROBLEMS = 32
LETTER_LOGIT = 20
"""Large enough that the letters take nearly all of the probability, so that a study has no fallbacks."""


@dataclass(frozen=True)
class Size:
    """How large the benchmark is."""

    shape: dict
    """The model's config."""
    dtype: str
    problem_count: int
    longest_reply: int
    """Replies have lengths from a sixteenth of this up to this."""
    generate_rows: tuple[int, ...]
    """The batch sizes at which `generate` is tried. The fastest counts."""


def llama_shape(hidden, intermediate, layers, heads, key_heads, vocabulary):
    return {
        "hidden_size": hidden,
        "intermediate_size": intermediate,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "num_key_value_heads": key_heads,
        "vocab_size": vocabulary,
        "max_position_embeddings": 8192,
    }


FULL = Size(llama_shape(4096, 14336, 32, 32, 8, 128256), "bfloat16", 500, 256, (128, 256, 500))
TINY = Size(llama_shape(64, 128, 2, 4, 2, 4096), "float32", 48, 32, (16, 48))


def compare_with_transformers(is_tiny):
    """Print each of the engine's speeds beside its rival's and its target."""
    import torch

    if not (is_tiny or torch.cuda.is_available()):
        print("gpu: skipped, since PyTorch finds no GPU. With --tiny, it runs a very small model on the CPU.")
        return
    size = TINY if is_tiny else FULL
    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    print(f"gpu: torch {torch.__version__} on {torch.cuda.get_device_name(0) if device != 'cpu' else 'the CPU'}")
    generator = np.random.default_rng(0)
    words = ["".join(generator.choice(list(ascii_lowercase), 5)) for _ in range(500)]

    def new_problems(count=size.problem_count):
        return [invent_problem(words, generator) for _ in range(count)]

    # Each timing of the engine gets problems of its own, so that none finds its prompts in the cache.
    warm_up = new_problems(WARM_UP_PROBLEMS)
    to_read = new_problems()
    to_write = new_problems()
    to_state = new_problems()
    lengths = generator.integers(size.longest_reply // 16, size.longest_reply + 1, size.problem_count).tolist()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "model")
        plain = PlainTransformers(folder, size, words, device)
        plain.read_letters(warm_up)
        plain_letters_s, plain_logprobs = time_call(plain.read_letters, to_read)
        plain_writing_s = min(time_call(plain.write, to_write, lengths, rows)[0] for rows in size.generate_rows)
        del plain
        gc.collect()
        torch.cuda.empty_cache()

        ours = OurEngine(folder, size, device)
        ours.read_letters(warm_up)
        ours.state_probabilities(warm_up)
        letters_s, logprobs = time_call(ours.read_letters, to_read)
        writing_s, written_tokens = time_call(ours.write, to_write, lengths)
        stating_s, stated_tokens = time_call(ours.state_probabilities, to_state)
        engine.stop_idle_workers()
        study_s = time_study(folder, to_read, size, device)

    writing_rate = written_tokens / writing_s
    plain_rate = sum(lengths) / plain_writing_s
    stating_rate = stated_tokens / stating_s
    print(f"  largest difference from transformers in a log-probability: {abs(logprobs - plain_logprobs).max():.2g}")
    show_ratio("letters", f"{letters_s:.2f} s against {plain_letters_s:.2f}", plain_letters_s / letters_s, 3)
    show_ratio("letters in a study", f"{study_s:.2f} s against {plain_letters_s:.2f}", plain_letters_s / study_s, 2)
    show_ratio("writing", f"{writing_rate:.0f} tokens/s against {plain_rate:.0f}", writing_rate / plain_rate, 2)
    show_ratio("JSON", f"{stating_rate:.0f} tokens/s against {writing_rate:.0f}", stating_rate / writing_rate, 0.5)


def show_ratio(title, figures, ratio, target):
    print(f"  {title}: {figures}, {ratio:.2f} times as fast (the target on a GPU is {target})")


def time_call(function, *arguments):
    """Return the seconds that a call takes, and its result. Every function timed here waits for the device."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def invent_problem(words, generator):
    def phrase(fewest_words, most_words):
        return " ".join(generator.choice(words, generator.integers(fewest_words, most_words)))

    return {"question": phrase(15, 120), "options": [phrase(3, 16) for _ in LETTERS], "answer": "C"}


def conversations_of(problem):
    """Return the conversations that ask for a problem's prior and for its posterior."""
    prompts = Prompts()
    options = "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, problem["options"], strict=True))
    question = prompts.question.format(question=problem["question"], options=options)
    feedback = prompts.feedback.format(letter="C", reliability="90%")
    prior = [{"role": "user", "content": f"{question}\n\n{prompts.logprobs}"}]
    answer = {"role": "assistant", "content": "B"}
    return prior, [*prior, answer, {"role": "user", "content": f"{feedback}\n\n{prompts.logprobs}"}]


class PlainTransformers:
    """Builds the random model, saves it, and runs it as a careful user of transformers would."""

    def __init__(self, folder, size, words, device):
        import torch
        from transformers import AutoModelForCausalLM, LlamaConfig, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        # cuDNN's attention plans again for every shape, which halves the speed of `generate`.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.tokenizer = train_tokenizer(words)
        self.letter_tokens = self.tokenizer.convert_tokens_to_ids(list(LETTERS))
        config = LlamaConfig(**size.shape, eos_token_id=self.tokenizer.eos_token_id)
        torch.manual_seed(0)
        with torch.device(device):
            self.model = AutoModelForCausalLM.from_config(config, dtype=getattr(torch, size.dtype)).eval()
        self.model.requires_grad_(False)
        self._favour_letters()
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _favour_letters(self):
        """Give every hidden state a large first component that no layer changes, and let only the letters read it."""
        self.model.model.embed_tokens.weight[:, 0] = self.model.config.hidden_size
        for layer in self.model.model.layers:
            layer.self_attn.o_proj.weight[0] = 0
            layer.mlp.down_proj.weight[0] = 0
        self.model.lm_head.weight[:, 0] = 0
        self.model.lm_head.weight[self.letter_tokens, 0] = LETTER_LOGIT / self.model.config.hidden_size**0.5

    def _encode(self, conversations):
        batch = self.tokenizer.apply_chat_template(conversations, padding=True, return_tensors="pt", return_dict=True)
        return batch.to(self.model.device)

    def read_letters(self, problems):
        """Return the log-probability of B in each conversation, from batches that are sorted by length."""
        conversations = []
        for problem in problems:
            conversations += conversations_of(problem)
        order = np.argsort([len(str(conversation)) for conversation in conversations])
        logprobs = np.zeros(len(conversations))
        for start in range(0, len(order), PLAIN_BATCH_ROWS):
            places = order[start : start + PLAIN_BATCH_ROWS]
            batch = self._encode([conversations[place] for place in places])
            positions = (batch["attention_mask"].cumsum(dim=1) - 1).clamp(min=0)
            logits = self.model(**batch, position_ids=positions, logits_to_keep=1, use_cache=False).logits[:, -1]
            logprobs[places] = logits.float().log_softmax(dim=1)[:, self.letter_tokens[1]].cpu().numpy()
        return logprobs

    def write(self, problems, lengths, rows):
        """Write in batches of prompts of similar length. A batch runs until its longest reply has ended."""
        prompts = [conversations_of(problem)[0] for problem in problems]
        order = np.argsort([len(str(prompt)) for prompt in prompts])
        for start in range(0, len(order), rows):
            places = order[start : start + rows]
            batch = self._encode([prompts[place] for place in places])
            longest = max(lengths[place] for place in places)
            self.model.generate(**batch, max_new_tokens=longest, do_sample=True, top_k=0).cpu()


def train_tokenizer(words):
    """Return a tokenizer in which each of the words, and each word of the prompts, is one token."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=4096,
        special_tokens=["<end>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([" ".join(words), "user\nassistant", *dict(Prompts()).values()], trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token="<end>",
        pad_token="<end>",
        padding_side="left",
        chat_template=CHAT_TEMPLATE,
    )


class OurEngine:
    """Sends calls to the engine's worker process, as many at a time as a study would."""

    def __init__(self, folder, size, device):
        self.weights = find_weights(str(folder), size.dtype)
        self.devices = (device,)

    def _run(self, problems, samplings, turns):
        """Return the replies to the first so many turns of each problem, in one list."""

        async def converse(problem, sampling, slots):
            async with slots:
                jobs = [Job(self.weights, messages, sampling) for messages in conversations_of(problem)[:turns]]
                return [await engine.complete(job, self.devices) for job in jobs]

        async def converse_about_all():
            slots = asyncio.Semaphore(default_concurrency(self.devices))
            pairs = zip(problems, samplings, strict=True)
            return await asyncio.gather(*(converse(problem, sampling, slots) for problem, sampling in pairs))

        replies = []
        for problem_replies in asyncio.run(converse_about_all()):
            replies += problem_replies
        return replies

    def read_letters(self, problems):
        """Return the log-probability of B in each conversation."""
        sampling = Sampling(max_tokens=1, top_logprobs=20, word_letters=("A", "I"))
        logprobs = []
        for reply in self._run(problems, [sampling] * len(problems), turns=2):
            alternatives = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
            logprobs += [alternative["logprob"] for alternative in alternatives if alternative["token"] == "B"]
        return np.array(logprobs)

    def write(self, problems, lengths):
        """Write free text of these lengths, and return the number of tokens."""
        samplings = [Sampling(max_tokens=length, seed=seed) for seed, length in enumerate(lengths)]
        return sum(reply["usage"]["completion_tokens"] for reply in self._run(problems, samplings, turns=1))

    def state_probabilities(self, problems):
        """Write under the JSON grammar, and return the number of tokens, including those that the grammar forces."""
        samplings = [Sampling(max_tokens=256, seed=seed, stated_letters=LETTERS) for seed in range(len(problems))]
        return sum(reply["usage"]["completion_tokens"] for reply in self._run(problems, samplings, turns=1))


def time_study(folder, problems, size, device):
    """Return the seconds from the first reply of `alphalaw run` to its last, which leaves out loading the model."""
    dataset = folder.with_name("problems.jsonl")
    dataset.write_text("".join(json.dumps(problem) + "\n" for problem in problems))
    study = {
        "models": ["random"],
        "model_settings": {"random": {"id": f"local/{folder}", "device": device, "dtype": size.dtype}},
        "datasets": [str(dataset)],
        "conditions": ["baseline"],
        "simulated": True,
    }
    study_file = folder.with_name("study.yaml")
    study_file.write_text(json.dumps(study))
    workspace = folder.with_name("workspace")
    timed([BIN / "alphalaw", "run", study_file, "--workspace", workspace])
    with closing(sqlite3.connect(workspace / "ledger.sqlite")) as ledger:
        seconds, calls = ledger.execute("select max(created_at) - min(created_at), count(*) from calls").fetchone()
    assert calls == 2 * len(problems), f"the study made {calls} calls"
    return seconds
