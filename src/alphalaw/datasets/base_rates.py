"""The generated dataset `base-rates`: a problem states how common its options are, and its key is drawn at those rates.

Because the true prior is known, a model's stated prior can be checked against it. Stored studies hold these problems,
so no edit here may change what is generated, or the order of the random draws.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from math import gcd
from typing import TypeVar

from alphalaw.datasets.problem import Problem

N_PROBLEMS = 2000
SEED = 20_240_601
FORMS = ("percentages", "counts", "fractions", "ratios")
"""The ways in which a problem states its shares. The form is also the problem's domain."""
OPTION_COUNTS = (2, 3, 4, 5, 6)
T = TypeVar("T")


@dataclass(frozen=True)
class Story:
    """The setting of a problem: "A bag is full of marbles. Of the marbles, 30% are red and ... What colour is it?"."""

    scene: str
    """The opening sentence."""
    item: str
    """The thing that is picked; its plural adds an s."""
    link: str
    """The verb that links a share to its option: "come from" in "30% come from Alder Farm"."""
    question: str
    """The closing question."""
    options: str
    """The names that the options are drawn from, separated by commas."""
    pattern: str = "{}"
    """A template that makes an option of one of those names, such as "the {} press"."""


COLOURS = "red, blue, green, yellow, white, black, orange, purple"
TOWNS = "Ashby, Brindle, Corwen, Dunmore, Elstow, Farley, Garton, Holt"
PEOPLE = "Amara, Bruno, Chen, Dalia, Emil, Farah, Goran, Hana"
TREES = "Alder, Birch, Cedar, Elm, Hazel, Maple, Rowan, Willow"
BIRDS = "Heron, Kestrel, Lark, Osprey, Plover, Raven, Swift, Wren"
DAYS = "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday"
FLAVOURS = "lemon, cherry, mint, apple, ginger, peach, coconut, plum"
LANGUAGES = "Czech, Danish, Greek, Hindi, Korean, Polish, Swahili, Turkish"
STORIES = (
    Story("A factory prints labels.", "label", "come from", "Which press printed it?", TOWNS, "the {} press"),
    Story("A bag is full of marbles.", "marble", "are", "What colour is it?", COLOURS),
    Story("A bakery has baked its rolls.", "roll", "were baked by", "Who baked it?", PEOPLE),
    Story("A depot sorts parcels.", "parcel", "are going to", "Where is it going?", TOWNS),
    Story("A jar holds wrapped sweets.", "sweet", "taste of", "What does it taste of?", FLAVOURS),
    Story("A help desk logs its tickets.", "ticket", "were closed by", "Who closed it?", PEOPLE),
    Story("A harbour lands crates of fish.", "crate", "came off", "Which boat brought it?", BIRDS, "the {}"),
    Story("A school puts its pupils in houses.", "pupil", "belong to", "Which house is it?", TREES, "{} House"),
    Story("A clinic files last week's forms.", "form", "were signed on", "On which day was it signed?", DAYS),
    Story("An agency translates contracts.", "contract", "are written in", "Which language is it in?", LANGUAGES),
    Story("A city licenses its taxis.", "taxi", "are painted", "What colour is it?", COLOURS),
    Story("A website logs its requests.", "request", "were handled by", "Which server handled it?", BIRDS, "server {}"),
    Story("A market sells eggs.", "egg", "come from", "Which farm does it come from?", TREES, "{} Farm"),
    Story("A newspaper archives its photos.", "photo", "were taken by", "Who took it?", PEOPLE),
    Story("A laboratory stores soil samples.", "sample", "were dug near", "Where was it dug?", TOWNS),
    Story("A library shelves its returned books.", "book", "came back on", "On which day did it come back?", DAYS),
    Story("A workshop buys bolts.", "bolt", "were supplied by", "Who supplied it?", BIRDS, "{} Metals"),
    Story("A florist mixes tulip bulbs.", "bulb", "will flower", "What colour will it flower?", COLOURS),
    Story("A cafe stocks plain cartons of drink.", "carton", "taste of", "What does it taste of?", FLAVOURS),
    Story("A museum lends audio guides.", "guide", "are set to", "Which language is it set to?", LANGUAGES),
    Story("A hotel keeps its room keys in a box.", "key", "belong to", "Which wing is it from?", TREES, "the {} wing"),
    Story("A railway counts its passengers.", "passenger", "boarded at", "Where did that passenger board?", TOWNS),
    Story("A pottery fires unsigned bowls.", "bowl", "were made by", "Who made it?", PEOPLE),
    Story("A club sells raffle tickets.", "ticket", "were sold on", "On which day was it sold?", DAYS),
    Story("A survey tags salmon.", "tag", "were fitted at", "Where was it fitted?", TREES, "{} Weir"),
)


class SeededRandom:
    """Seeded draws made only from `random()`, whose sequence Python keeps the same in every version."""

    def __init__(self) -> None:
        self.uniform = random.Random(SEED).random

    def pick(self, values: Sequence[T], count: int) -> list[T]:
        """Return `count` different values, in a random order."""
        return sorted(values, key=lambda _: self.uniform())[:count]

    def split(self, total: int, k: int) -> list[int]:
        """Return `k` positive whole numbers that sum to `total`, with every such list equally likely."""
        cuts = sorted(self.pick(range(1, total), k - 1))
        return [high - low for low, high in pairwise([0, *cuts, total])]


def generate_problems() -> list[Problem]:
    """Return the dataset. It has every story, form and number of options equally often, and no question twice."""
    rng = SeededRandom()
    kinds = list(product(STORIES, FORMS, OPTION_COUNTS))
    by_question: dict[str, Problem] = {}
    while len(by_question) < N_PROBLEMS:
        index = len(by_question)
        story, form, n_options = kinds[index % len(kinds)]
        problem = _generate_problem(rng, f"base-rates-{index + 1:04}", story, form, n_options)
        by_question.setdefault(problem.question, problem)
    return list(by_question.values())


def _generate_problem(rng: SeededRandom, problem_id: str, story: Story, form: str, n_options: int) -> Problem:
    options = [story.pattern.format(name) for name in rng.pick(story.options.split(", "), n_options)]
    weights = _draw_weights(rng, form, n_options)
    total = sum(weights)

    # Each option is the correct one with a probability in proportion to its weight.
    point = rng.uniform() * total
    answer = next(option for option, edge in zip(options, accumulate(weights), strict=True) if point < edge)

    shares = _describe_shares(story, form, options, weights)
    question = f"{story.scene} {shares} One {story.item} is picked at random. {story.question}"
    return Problem(
        id=problem_id,
        question=question,
        answer=answer,
        options=tuple(options),
        domain=form,
        true_prior=tuple(weight / total for weight in weights),
        columns={"id": problem_id, "question": question, "answer": answer, "domain": form},
    )


def _draw_weights(rng: SeededRandom, form: str, n_options: int) -> list[int]:
    """Return whole numbers in proportion to the options' shares. No share is below 2%."""
    if form == "percentages":
        is_in_steps_of_5 = rng.uniform() < 0.5
        if is_in_steps_of_5:
            return [5 * part for part in rng.split(20, n_options)]
        # Each part is at least 1, and 1% is held back for each option, so that each gets at least 2%.
        return [part + 1 for part in rng.split(100 - n_options, n_options)]
    if form == "counts":
        n_units = rng.pick(range(12, 51), 1)[0]
        unit = rng.pick((1, 2, 5, 10), 1)[0]
        return [unit * part for part in rng.split(n_units, n_options)]
    # Fractions and ratios are given in their lowest terms.
    denominator = rng.pick((8, 10, 12, 15, 16, 20, 24, 25), 1)[0]
    parts = rng.split(denominator, n_options)
    return [part // gcd(*parts) for part in parts]


def _describe_shares(story: Story, form: str, options: list[str], weights: list[int]) -> str:
    """Return the sentence that states how common each option is."""
    total = sum(weights)
    items = f"{story.item}s"
    if form == "ratios":
        ratio = ":".join(map(str, weights))
        return f"The {items} that {story.link} {_join(options)} are in the ratio {ratio}, and there are no others."

    suffix = {"percentages": "%", "counts": "", "fractions": f"/{total}"}[form]
    clauses = []
    for weight, option in zip(weights, options, strict=True):
        share = f"{weight}{suffix}"
        link = _make_singular(story.link) if share == "1" else story.link
        clauses.append(f"{share} {link} {option}")
    whole = f"{total} {items}" if form == "counts" else items
    return f"Of the {whole}, {_join(clauses)}."


def _make_singular(link: str) -> str:
    verb, *other_words = link.split()
    singular_verbs = {"are": "is", "were": "was", "come": "comes", "taste": "tastes", "belong": "belongs"}
    return " ".join([singular_verbs.get(verb, verb), *other_words])


def _join(texts: list[str]) -> str:
    """Return two or more texts as "a, b and c"."""
    return f"{', '.join(texts[:-1])} and {texts[-1]}"
