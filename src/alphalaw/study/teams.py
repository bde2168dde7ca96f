"""Who answers together in one conversation."""

from collections import Counter
from typing import NamedTuple

from alphalaw.errors import InputError
from alphalaw.study.conditions import Condition
from alphalaw.study.settings import Study

COPIES_OF_A_LONE_MODEL = 3


class Agent(NamedTuple):
    """One who answers: a model, or one of several copies of it."""

    model: str
    number: int = 0
    """Its place among that model's copies."""
    draw: int = 0
    """Its place among the agents with the same model id, which gives each of them replies of its own."""

    @property
    def name(self) -> str:
        return f"{self.model} #{self.number + 1}" if self.number else self.model


def teams_of(study: Study, condition: Condition) -> dict[str, list[Agent]]:
    """For each model that is measured under the condition, the agents of its conversations."""
    teams: dict[str, list[Agent]] = {}
    for part in (part for part in study.parts() if condition.name in part.conditions):
        models = list(dict.fromkeys(part.models))
        copies = COPIES_OF_A_LONE_MODEL if condition.agents == "all" else condition.agents or 1
        for model in models:
            team = _agents(study, models if condition.agents == "all" and len(models) > 1 else [model] * copies)
            if teams.setdefault(model, team) != team:
                raise InputError(f"{model} is in two teams of condition '{condition.name}'; give each its own name")
    return teams


def _agents(study: Study, models: list[str]) -> list[Agent]:
    ids = [study.settings_of(model).id for model in models]
    return [Agent(model, models[:at].count(model), ids[:at].count(ids[at])) for at, model in enumerate(models)]


def team_name(agents: list[Agent]) -> str:
    copies = Counter(agent.model for agent in agents)
    return " + ".join(f"{model} × {count}" if count > 1 else model for model, count in copies.items())
