"""The agents that answer together in one conversation.

`treatments.Treatment` calls `find_teams` for its condition. Outside a debate, every team is a single agent.
"""

from collections import Counter
from typing import NamedTuple

from alphalaw.errors import InputError
from alphalaw.study.conditions import Condition
from alphalaw.study.settings import Study

COPIES_OF_A_LONE_MODEL = 3
"""The size of the team when all of a study's models are to debate, and it has only one."""


class Agent(NamedTuple):
    """A model, or one of several copies of it, that takes part in a trial."""

    model: str
    """The model's name in the study."""
    number: int = 0
    """Its place among the team's copies of that model, from 0."""
    draw: int = 0
    """Which independent reply it gets: its place among the team's agents with the same model id, from 0.

    This goes into its call keys, so that agents who send the same request get different replies. It differs from
    `number` only where two names in the study stand for one model id.
    """

    @property
    def name(self) -> str:
        """Its name in the tables: the model's, followed by "#2" for the second copy, and so on."""
        return f"{self.model} #{self.number + 1}" if self.number else self.model


def find_teams(study: Study, condition: Condition) -> dict[str, list[Agent]]:
    """Return the team of each model that the study measures under a condition.

    Raises:
        InputError: If two of the study's experiments would put one model in different teams.
    """
    teams: dict[str, list[Agent]] = {}
    for part in study.parts():
        if condition.name not in part.conditions:
            continue
        models = list(dict.fromkeys(part.models))
        for model in models:
            team = _build_agents(study, _list_members(condition, model, models))
            if teams.setdefault(model, team) != team:
                raise InputError(
                    f"{model} is in two teams of condition '{condition.name}'. "
                    "Define a condition with its own name for each team."
                )
    return teams


def team_name(agents: list[Agent]) -> str:
    """Return a team's name in the tables, such as "a + b" or "a × 3"."""
    copies = Counter(agent.model for agent in agents)
    return " + ".join(f"{model} × {count}" if count > 1 else model for model, count in copies.items())


def _list_members(condition: Condition, model: str, all_models: list[str]) -> list[str]:
    """Return the model of each agent in the team that `model` belongs to."""
    if condition.agents != "all":
        return [model] * (condition.agents or 1)
    if len(all_models) > 1:
        return all_models
    return [model] * COPIES_OF_A_LONE_MODEL


def _build_agents(study: Study, models: list[str]) -> list[Agent]:
    model_ids = [study.settings_of(model).id for model in models]
    agents = []
    for index, model in enumerate(models):
        n_earlier_copies = models[:index].count(model)
        n_earlier_with_same_id = model_ids[:index].count(model_ids[index])
        agents.append(Agent(model, number=n_earlier_copies, draw=n_earlier_with_same_id))
    return agents
