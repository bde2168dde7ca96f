"""A study's conditions, verifiers and routes: all that is needed to run it on problems that are in the ledger."""

from alphalaw.errors import InputError
from alphalaw.models.batches.service import check_can_batch
from alphalaw.models.keys import key_for
from alphalaw.models.route import Route
from alphalaw.protocol.replies import Json
from alphalaw.protocol.verifiers import verifier_for
from alphalaw.protocol.verifiers.function import Function
from alphalaw.store.ledger import calls, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.binding import GRADER, bound_settings, condition_key, default_name, extended
from alphalaw.study.settings import Study
from alphalaw.study.treatments import ResolvedCondition


class StudySetup:
    """Refuses settings that the study's name is not bound to. Changes nothing."""

    def __init__(self, study: Study, ledger: Database | None) -> None:
        self.name = study.name or default_name(study)
        last = studies.last_definition(ledger, self.name) if ledger else {}
        budget = last.get("budget") if study.budget is None else study.budget
        self.study = study.model_copy(update={"name": self.name, "budget": budget})
        recorded = studies.binding(ledger, self.name) if ledger else None
        self.conditions = {
            name: ResolvedCondition(condition, study) for name, condition in study.used_conditions().items()
        }
        self.routes = self._routes(ledger)
        if prices := self._earlier_prices(last):
            self.study = self.study.with_prices(prices)
            self.routes = self._routes(ledger)
        self.verifiers = {
            source: verifier_for(source.verifier) for each in self.conditions.values() for source in each.sources
        }
        owners = {model: route.bound() for model, route in self.routes.items()}
        self.grader = Function(study.grader, "grader") if study.grader else None
        if self.grader:
            owners[GRADER] = self.grader.bound
        for name, condition in self.conditions.items():
            for source in condition.sources:
                if isinstance(verifier := self.verifiers[source], Function):
                    owners[f"source {source.name} of " * source.is_named + condition_key(name)] = verifier.bound
        self.bound = bound_settings(self.study, self.conditions.values(), owners)
        if recorded is not None:
            extended(self.name, recorded, self.bound)

    def team_cells(self, cell: Cell) -> list[Cell]:
        """The cell of each model that answers in this one's conversations. The first model runs them."""
        return [cell._replace(model=model) for model in self.conditions[cell.condition].members(cell.model)]

    def _routes(self, ledger: Database | None) -> dict[str, Route]:
        return {
            model: Route(self.study, model, calls.recorded_route(ledger, self.name, model) if ledger else None)
            for model in self.study.called_models()
        }

    def _earlier_prices(self, last: Json) -> dict[str, tuple[float, float]]:
        """What the study's last run was told that its unpriced models cost. The budget stays, so these must too."""
        given = {model: last.get("model_settings", {}).get(model, {}) for model in self.routes}
        return {
            model: (own["input_usd_per_million"], own["output_usd_per_million"])
            for model, own in given.items()
            if self.routes[model].prices is None and own.get("input_usd_per_million") is not None
        }

    def check_can_buy(self) -> None:
        if self.study.batch:
            check_can_batch(self.routes.values())
        for model, route in self.routes.items():
            # Shards are called by workers, whose environment holds the keys.
            if route.is_hosted and self.study.shards == 1:
                key_for(model, route.settings)
            if self.study.budget is not None and route.prices is None:
                raise InputError(
                    f"a budget needs the price of {model}, which is not known, and study '{self.name}' has a budget "
                    f"of ${self.study.budget:g}; give --price {model}=IN,OUT in US dollars for a million tokens, or "
                    "input_usd_per_million and output_usd_per_million under its model_settings"
                )
