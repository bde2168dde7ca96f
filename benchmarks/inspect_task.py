"""alphalaw's baseline protocol as an Inspect AI task."""

import asyncio
import json
import random
import re
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import ChatMessageUser, GenerateConfig, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver

LETTERS = "ABCD"
SAMPLES = 8


def sample_of(record):
    options = random.Random(record["id"]).sample(record["options"], len(record["options"]))
    lines = "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=True))
    return Sample(
        id=record["id"], input=f"{record['question']}\n\n{lines}", target=LETTERS[options.index(record["answer"])]
    )


@solver
def revise(prompts, use_n):
    async def solve(state, generate):
        model, asking = get_model(), prompts["stated"].replace("{letters}", ", ".join(LETTERS))
        solving = f"{state.input_text}\n\n{prompts['sampling']}"
        configs = [{"num_choices": SAMPLES}] if use_n else [{"seed": index} for index in range(SAMPLES)]
        outputs = await asyncio.gather(
            *(model.generate(solving, config=GenerateConfig(temperature=0.7, **each)) for each in configs)
        )
        answers = [re.findall(r"Answer: (\w)", choice.message.text) for output in outputs for choice in output.choices]
        messages = [ChatMessageUser(content=f"{state.input_text}\n\n{asking}")]
        prior = await model.generate(messages)
        feedback = prompts["feedback"].replace("{letter}", state.target.text).replace("{reliability}", "90%")
        state.output = await model.generate(
            [*messages, prior.message, ChatMessageUser(content=f"{feedback}\n\n{asking}")]
        )
        state.metadata |= {
            "answers": answers,
            "prior": json.loads(prior.completion),
            "posterior": json.loads(state.output.completion),
        }
        return state

    return solve


@scorer(metrics=[mean()])
def on_the_key():
    async def score(state, target):
        return Score(value=state.metadata["posterior"][target.text])

    return score


@task
def revision(problems, prompts, use_n=False):
    return Task(
        dataset=json_dataset(problems, sample_of),
        solver=revise(json.loads(Path(prompts).read_text()), use_n),
        scorer=on_the_key(),
    )
