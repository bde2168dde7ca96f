"""A study's conditions, verifiers and routes: all that is needed to run it on problems that are in the ledger."""

from alphalaw.errors import InputError
from alphalaw.models.batches.service import check_can_batch
from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import resolve_api_key
from alphalaw.protocol.functions.user_function import UserFunction, check_imports_are_separate
from alphalaw.protocol.replies import Json
from alphalaw.protocol.verifiers import verifier_for
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.store.ledger import calls, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.locked_settings import GRADER, LockedSettings, Owner
from alphalaw.study.locking import sends_templates_as_written, settings_to_lock
from alphalaw.study.settings import Study
from alphalaw.study.treatments import Treatment


class StudySetup:
    """Refuses settings that the study's name is not bound to. Changes nothing."""

    def __init__(self, study: Study, ledger: Database | None) -> None:
        self.name = study.name or study.default_name()
        last = studies.last_definition(ledger, self.name) if ledger else {}
        budget = last.get("budget") if study.budget is None else study.budget
        self.study = study.model_copy(update={"name": self.name, "budget": budget})
        recorded = studies.locked_settings(ledger, self.name) if ledger else None
        if recorded is not None:
            recorded.check_is_open(self.name)
        self.conditions = {
            name: Treatment(condition, study, as_written=sends_templates_as_written(condition, recorded))
            for name, condition in study.used_conditions().items()
        }
        self.routes = self._routes(ledger)
        if prices := self._earlier_prices(last):
            self.study = self.study.with_prices(prices)
            self.routes = self._routes(ledger)
        self.verifiers = {
            source: verifier_for(source) for condition in self.conditions.values() for source in condition.sources
        }
        self.grader = UserVerifier(study.grader, "grader") if study.grader else None
        self.functions = self._functions()
        """The user's functions, by their owner in the locked settings: a model, a condition or the grader."""
        check_imports_are_separate(list(self.functions.values()))
        self.locked_settings = LockedSettings()
        self.continue_from(recorded)

    def continue_from(self, recorded: LockedSettings | None) -> None:
        """Work out the settings that the study locks, and refuse any that differ from its earlier runs'."""
        by_owner = {}
        for owner, function in self.functions.items():
            function.continue_from(recorded.of(owner) if recorded else {})
            by_owner[owner] = function.bound
        for model, route in self.routes.items():
            by_owner[Owner(model=model)] = route.locked_settings()
        self.locked_settings = settings_to_lock(self.study, self.conditions.values(), by_owner, is_new=recorded is None)
        if recorded is not None:
            recorded.merge(self.locked_settings, self.name)

    def _functions(self) -> dict[Owner, UserFunction]:
        functions: dict[Owner, UserFunction] = {
            Owner(model=model): route.function for model, route in self.routes.items() if route.function
        }
        if self.grader:
            functions[GRADER] = self.grader.function
        for name, condition in self.conditions.items():
            for source in condition.sources:
                verifier = self.verifiers[source]
                if isinstance(verifier, UserVerifier):
                    owner = Owner(condition=name, source=source.name if source.is_named else None)
                    functions[owner] = verifier.function
        return functions

    def team_cells(self, cell: Cell) -> list[Cell]:
        """The cell of each model that answers in this one's conversations. The first model runs them."""
        return [cell._replace(model=model) for model in self.conditions[cell.condition].team_models(cell.model)]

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

    def check_can_call_models(self) -> None:
        if self.study.batch:
            check_can_batch(self.routes.values())
        for model, route in self.routes.items():
            # Shards are called by workers, whose environment holds the keys.
            if route.is_hosted and self.study.shards == 1:
                resolve_api_key(model, route.settings)
            if self.study.budget is not None and route.prices is None:
                raise InputError(
                    f"a budget needs the price of {model}, which is not known, and study '{self.name}' has a budget "
                    f"of ${self.study.budget:g}; give --price {model}=IN,OUT in US dollars for a million tokens, or "
                    "input_usd_per_million and output_usd_per_million under its model_settings"
                )
