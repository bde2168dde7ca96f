"""Building a study's conditions, routes and verifiers from its settings.

This is all that a shard needs, since its problems are already in the ledger. `resolved_study` adds the problems for a
run that starts from the datasets.
"""

from itertools import chain

from alphalaw.errors import InputError
from alphalaw.models.batches.service import check_can_batch
from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import resolve_api_key
from alphalaw.protocol.functions.user_function import UserFunction, check_imports_are_separate
from alphalaw.protocol.replies import Json
from alphalaw.protocol.trial import DrawnProblem
from alphalaw.protocol.verifiers import verifier_for
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.store.ledger import calls, snapshots, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.locked_settings import GRADER, LockedSettings, Owner
from alphalaw.study.locking import sends_templates_as_written, settings_to_lock
from alphalaw.study.settings import Study
from alphalaw.study.treatments import Treatment


class StudySetup:
    """A study that is ready to run. Building it reads the ledger, if there is one, and writes nothing.

    Attributes:
        name: The study's name.
        study: Its settings, with the name filled in, and with the previous run's budget and prices where it gives none.
        conditions: The treatment of each condition, by the condition's name.
        routes: How each model is called, judges included, by the model's name.
        verifiers: The verifier of each source.
        grader: The user's function that grades open answers, if there is one.
        functions: All of the user's functions, by their owner in the locked settings.
        locked_settings: The settings that later runs under this name may not change.

    Raises:
        InputError: A setting differs from the one that an earlier run locked.
    """

    def __init__(self, study: Study, ledger: Database | None) -> None:
        self.name = study.name or study.default_name()
        previous_definition = studies.last_definition(ledger, self.name) if ledger else {}
        budget = previous_definition.get("budget") if study.budget is None else study.budget
        self.study = study.model_copy(update={"name": self.name, "budget": budget})

        locked_earlier = studies.locked_settings(ledger, self.name) if ledger else None
        if locked_earlier is not None:
            # An upgrade of alphalaw may close a study to further runs, if it was begun in a way known to be wrong.
            locked_earlier.check_is_open(self.name)
        self.conditions = {
            name: Treatment(condition, study, as_written=sends_templates_as_written(condition, locked_earlier))
            for name, condition in study.used_conditions().items()
        }

        self.routes = self._build_routes(ledger)
        previous_prices = self._find_previous_prices(previous_definition)
        if previous_prices:
            self.study = self.study.with_prices(previous_prices)
            self.routes = self._build_routes(ledger)

        sources = chain.from_iterable(condition.sources for condition in self.conditions.values())
        self.verifiers = {source: verifier_for(source) for source in sources}
        self.grader = UserVerifier(study.grader, "grader") if study.grader else None
        self.functions = self._collect_functions()
        check_imports_are_separate(list(self.functions.values()))
        self.locked_settings = self._lock_settings(locked_earlier)

    def team_cells(self, cell: Cell) -> list[Cell]:
        """Return the cell of each model that answers in this cell's conversations. The first model runs them."""
        models = self.conditions[cell.condition].team_models(cell.model)
        return [cell._replace(model=model) for model in models]

    def problem_at(self, dataset: str, place: int, ledger: Database | None) -> DrawnProblem | None:
        """Return the problem at a place in the study's seeded order, or None if the study has not taken that many."""
        return snapshots.problem_at(ledger, self.name, dataset, place) if ledger else None

    def check_can_call_models(self) -> None:
        """Raise InputError if a model lacks its API key, a price that the budget needs, or a batch API."""
        if self.study.batch:
            check_can_batch(self.routes.values())
        for model, route in self.routes.items():
            # Shards make their calls on workers, whose own environment holds the API keys.
            if route.is_hosted and self.study.shards == 1:
                resolve_api_key(model, route.settings)
            if self.study.budget is not None and route.prices is None:
                raise InputError(
                    f"Study '{self.name}' has a budget of ${self.study.budget:g}, and a budget needs the price of "
                    f"{model}, which is not known. Give it with --price {model}=IN,OUT in US dollars per million "
                    "tokens, or as input_usd_per_million and output_usd_per_million under the model's "
                    "model_settings."
                )

    def _build_routes(self, ledger: Database | None) -> dict[str, Route]:
        routes = {}
        for model in self.study.called_models():
            recorded_route = calls.recorded_route(ledger, self.name, model) if ledger else None
            routes[model] = Route(self.study, model, recorded_route)
        return routes

    def _find_previous_prices(self, previous_definition: Json) -> dict[str, tuple[float, float]]:
        """Return the input and output prices that the previous run was given for the models that now have none.

        The budget carries over from run to run, so the prices that it needs must too.
        """
        prices = {}
        for model, route in self.routes.items():
            settings = previous_definition.get("model_settings", {}).get(model, {})
            if route.prices is None and settings.get("input_usd_per_million") is not None:
                prices[model] = (settings["input_usd_per_million"], settings["output_usd_per_million"])
        return prices

    def _collect_functions(self) -> dict[Owner, UserFunction]:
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

    def _lock_settings(self, locked_earlier: LockedSettings | None) -> LockedSettings:
        """Return the settings that this run locks. Raises InputError if any differs from the `locked_earlier` ones."""
        by_owner = {}
        for owner, function in self.functions.items():
            # A fingerprint also covers the files that the function opened in earlier runs.
            function.continue_from(locked_earlier.of(owner) if locked_earlier else {})
            by_owner[owner] = function.fingerprint
        for model, route in self.routes.items():
            by_owner[Owner(model=model)] = route.locked_settings()
        locked = settings_to_lock(self.study, self.conditions.values(), by_owner, is_new=locked_earlier is None)
        if locked_earlier is not None:
            # `merge` raises if a setting has changed. The merged settings are stored when the study is registered.
            locked_earlier.merge(locked, self.name)
        return locked
