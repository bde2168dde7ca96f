"""The generated dataset `base-rates`: each problem states how common its options are, and its key is drawn from that.

Studies hold these problems in their snapshots, so nothing here may change what is generated.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from math import gcd
from typing import TypeVar

from alphalaw.datasets.problem import Problem

SIZE = 2000
SEED = 20_240_601
FORMS = ("percentages", "counts", "fractions", "ratios")
OPTION_COUNTS = (2, 3, 4, 5, 6)
T = TypeVar("T")


@dataclass(frozen=True)
class Story:
    scene: str
    item: str
    """The thing that is picked; its plural adds an s."""
    link: str
    """What stands between a share and its option."""
    ask: str
    options: str
    """Separated by commas."""
    pattern: str = "{}"
    """An option as the story names it."""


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


class Draws:
    """Seeded draws made only from `random()`, whose sequence Python keeps the same in every version."""

    def __init__(self) -> None:
        self.uniform = random.Random(SEED).random

    def pick(self, values: Sequence[T], count: int) -> list[T]:
        return sorted(values, key=lambda _: self.uniform())[:count]

    def split(self, total: int, k: int) -> list[int]:
        """`k` positive whole numbers that sum to `total`, with every such list equally likely."""
        cuts = sorted(self.pick(range(1, total), k - 1))
        return [high - low for low, high in pairwise([0, *cuts, total])]


def base_rates() -> list[Problem]:
    """Every story, form and number of options equally often, and no question twice."""
    draws = Draws()
    kinds = list(product(STORIES, FORMS, OPTION_COUNTS))
    by_question: dict[str, Problem] = {}
    while (count := len(by_question)) < SIZE:
        problem = _problem(draws, f"base-rates-{count + 1:04}", *kinds[count % len(kinds)])
        by_question.setdefault(problem.question, problem)
    return list(by_question.values())


def _problem(draws: Draws, id: str, story: Story, form: str, k: int) -> Problem:
    options = [story.pattern.format(name) for name in draws.pick(story.options.split(", "), k)]
    weights = _weights(draws, form, k)
    point = draws.uniform() * sum(weights)
    answer = next(option for option, edge in zip(options, accumulate(weights), strict=True) if point < edge)
    stated = _shares(story, form, options, weights)
    question = f"{story.scene} {stated} One {story.item} is picked at random. {story.ask}"
    shares = tuple(weight / sum(weights) for weight in weights)
    columns = {"id": id, "question": question, "answer": answer, "domain": form}
    return Problem(id, question, answer, tuple(options), form, true_prior=shares, columns=columns)


def _weights(draws: Draws, form: str, k: int) -> list[int]:
    """Whole numbers in proportion to the shares. No share is below 2%."""
    if form == "percentages":
        if draws.uniform() < 0.5:
            return [5 * part for part in draws.split(20, k)]
        return [part + 1 for part in draws.split(100 - k, k)]
    if form == "counts":
        (total,), (unit,) = draws.pick(range(12, 51), 1), draws.pick((1, 2, 5, 10), 1)
        return [unit * part for part in draws.split(total, k)]
    (total,) = draws.pick((8, 10, 12, 15, 16, 20, 24, 25), 1)
    parts = draws.split(total, k)
    return [part // gcd(*parts) for part in parts]


def _shares(story: Story, form: str, options: list[str], weights: list[int]) -> str:
    total, items = sum(weights), f"{story.item}s"
    if form == "ratios":
        ratio = ":".join(map(str, weights))
        return f"The {items} that {story.link} {_listed(options)} are in the ratio {ratio}, and there are no others."
    numbers = [{"percentages": f"{n}%", "counts": f"{n}", "fractions": f"{n}/{total}"}[form] for n in weights]
    shares = [
        f"{number} {_singular(story.link) if number == '1' else story.link} {option}"
        for number, option in zip(numbers, options, strict=True)
    ]
    return f"Of the {f'{total} ' if form == 'counts' else ''}{items}, {_listed(shares)}."


def _singular(link: str) -> str:
    verb, *rest = link.split()
    forms = {"are": "is", "were": "was", "come": "comes", "taste": "tastes", "belong": "belongs"}
    return " ".join([forms.get(verb, verb), *rest])


def _listed(texts: list[str]) -> str:
    return f"{', '.join(texts[:-1])} and {texts[-1]}"
