"""Give the analyses a simulated agent's revisions directly, without prompts, a ledger or files.

`cell_of` builds one `CellData`, which is the quickest. `Tables` holds a whole study in memory, for tests of the tables.
"""

from datetime import datetime
from itertools import pairwise, product
from types import SimpleNamespace

import duckdb
import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.facts import RevisionFacts
from alphalaw.analysis.data.signals import Signals
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.tables import ANALYSES
from alphalaw.logs.error_rates import count_error_rates
from alphalaw.logs.records import OWN_OR_OTHER, LogRecord
from alphalaw.protocol.signal import Signal
from alphalaw.report.page.writer import render_page
from alphalaw.stats.resolution import estimate_resolution
from alphalaw.stats.revisions import top_shares
from alphalaw.store.results.conditions import store_conditions
from alphalaw.store.results.imported_turns import imported_tables
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.record_tables import PROBLEMS, RECORD_TABLES, STUDIES
from alphalaw.store.results.turns import VERDICT_FIELDS, Turn, TurnTables
from alphalaw.study.belief import Belief
from alphalaw.study.built_in_conditions import BUILT_IN_CONDITIONS
from simulated.agent import log, seeded, softmax

N_SAMPLES = 8
DEFAULT_FACTS = {
    "step": 1,
    "trial": "0",
    "agent": "m",
    "domain": None,
    "wording": 0,
    "correct": -1,
    "endorsed": -1,
    "rejected": -1,
    "reliability": np.nan,
    "has_probabilities": True,
    "has_evidence": False,
    "has_team": False,
    "is_pass_fail": False,
    "is_prior_hidden": False,
    "is_logged": False,
    "is_open": False,
    "may_be_reworded": False,
}


def cell_of(revisions, **overrides):
    """Return revisions that have at most one verdict each as a `CellData`.

    Each keyword sets a field of `RevisionFacts`, to one value or to one for each revision.
    """
    facts = _build_facts(revisions, overrides)
    return CellData(revisions, estimate_resolution(revisions), facts, _one_verdict_each(revisions, facts))


def _build_facts(revisions, overrides):
    n, k = revisions.prior.shape
    unknown_beliefs = np.full((n, k), np.nan)
    true_prior = overrides.pop("true_prior", unknown_beliefs)
    values = {name: np.broadcast_to(value, n) for name, value in (DEFAULT_FACTS | overrides).items()}
    answer_before = np.nanargmax(revisions.prior, axis=1)
    answer_after = np.nanargmax(revisions.posterior, axis=1)
    correct = values["correct"]
    return RevisionFacts(
        **values,
        problem_id=revisions.problem,
        candidates=np.broadcast_to(np.arange(k), (n, k)),
        true_prior=true_prior,
        answer_before=answer_before,
        answer_after=answer_after,
        was_right=np.where(correct < 0, np.nan, answer_before == correct),
        is_right=np.where(correct < 0, np.nan, answer_after == correct),
        draws_before=np.zeros((n, k), dtype=int),
        draws_after=np.zeros((n, k), dtype=int),
        second_prior=unknown_beliefs,
        votes=unknown_beliefs,
        is_evidence_known=values["has_evidence"],
        other_evidence=np.zeros((n, 0, k)),
    )


def _one_verdict_each(revisions, facts):
    n = len(revisions)
    is_right = np.where(facts.endorsed < 0, facts.rejected != facts.correct, facts.endorsed == facts.correct)
    verdicts = {
        "is_shown": (facts.endorsed >= 0) | (facts.rejected >= 0),
        "source": np.full(n, "verifier"),
        "channel": np.full(n, "user"),
        "endorsed": facts.endorsed,
        "rejected": facts.rejected,
        "reliability": facts.reliability,
        "likelihood": np.where(facts.has_evidence[:, None], revisions.evidence, np.nan),
        "is_right": np.where(facts.correct < 0, np.nan, is_right),
        "is_repeat": np.zeros(n, dtype=bool),
        "is_pass_fail": facts.is_pass_fail,
        "is_peer": np.zeros(n, dtype=bool),
    }
    with_signal_axis = {name: values[:, None] for name, values in verdicts.items()}
    return Signals(**with_signal_axis, answer_before=facts.answer_before, answer_after=facts.answer_after)


def varied_cell(agent, n, k=4, **design):
    """Return an agent's cell under the condition `varied`. `design` is as in `Agent.varied`."""
    revisions, facts = agent.varied(n, k, **design)
    return cell_of(revisions, **facts)


def revision_rows(model, agent, n, condition="baseline", elicitation="stated"):
    """Yield rows of `revisions` under one of the paper's conditions. Conditions with equal K share their priors."""
    settings = BUILT_IN_CONDITIONS[condition]
    k = settings.k or 4
    reliability = settings.reliability or 0.9
    has_verdict = settings.verifier != "silent"
    generator = seeded(agent.seed, model, condition, elicitation)
    prior_generator = seeded(agent.seed, k)

    positions = np.arange(k)
    order = np.roll(positions, -1) if settings.is_rotated else positions
    key = prior_generator.integers(k, size=n)
    correct = np.argsort(order)[key]
    position_bonus = np.where(positions == 0, agent.first_option_bonus, 0)
    beliefs = softmax(log(agent.priors(key, k, prior_generator))[:, order] + position_bonus)
    prior = agent.write(beliefs, prior_generator)
    seen_answer = np.zeros((n, k)) if settings.hides_prior else top_shares(prior)
    is_fallback = prior_generator.random(n) < agent.fallback_rate
    vote_shares = generator.multinomial(N_SAMPLES, beliefs) / N_SAMPLES
    wording_shift = agent.paraphrase_shift if condition == "paraphrase_2" else 0

    for step in range(1, settings.steps + 1):
        is_wrong = generator.random(n) >= (reliability if settings.verifier == "fallible" else 1)
        endorsed = (correct + np.where(is_wrong, generator.integers(1, k, n), 0)) % k
        verdict = np.eye(k)[endorsed] if has_verdict else np.zeros((n, k))
        evidence = _evidence(verdict, reliability)
        assumed_evidence = _evidence(verdict, agent.assumed_reliability or reliability)
        shift = wording_shift - agent.decay * (step - 1)
        start = prior if agent.from_stated else beliefs
        beliefs = agent.respond(start, assumed_evidence, verdict, seen_answer, [], generator, shift)
        posterior = agent.write(beliefs, generator)
        for index in range(n):
            row = {
                "model": model,
                "dataset": "items",
                "elicitation": elicitation,
                "condition": condition,
                "problem_id": f"p{index}",
                "step": step,
                "candidates": [f"option {option}" for option in order],
                "prior": list(prior[index] / prior[index].sum()),
                "prior_mass": prior[index].sum(),
                "evidence": list(evidence[index]),
                "posterior": None if is_fallback[index] else list(posterior[index] / posterior[index].sum()),
                "posterior_mass": posterior[index].sum(),
                "correct_index": int(correct[index]),
                "is_prior_hidden": settings.hides_prior,
                "vote_shares": list(vote_shares[index]),
                "is_fallback": bool(is_fallback[index]),
            }
            if has_verdict:
                row |= {"endorsed_index": int(endorsed[index]), "reliability": reliability}
            yield row
        prior = posterior


def _evidence(verdict, reliability):
    """Return the evidence of (n, K) verdicts that are 1 on the endorsed candidate. Silence gives uniform evidence."""
    k = verdict.shape[1]
    if not verdict.any():
        return np.full(verdict.shape, 1 / k)
    return np.where(verdict > 0, reliability, (1 - reliability) / (k - 1))


def log_rows(model, n, seed, rates=(0.8, 0.3), weight=1.0):
    """Return an imported log, with no reliability, of an agent that knows its verifier's error rates.

    Two rates are those at which a right and a wrong answer pass. One rate is how often the right one of four options is
    named. With a weight of 1 on that evidence, the agent is an exact Bayesian that writes two decimals.
    """
    generator = seeded(seed, model, n)
    is_pass_fail = len(rates) == 2
    options = OWN_OR_OTHER if is_pass_fail else list("abcd")
    prior = generator.dirichlet([2] * len(options), n)
    correct = (prior.cumsum(axis=1) > generator.random((n, 1))).argmax(axis=1)
    if is_pass_fail:
        passes = generator.random(n) < np.array(rates)[correct]
        evidence = np.where(passes[:, None], rates, 1 - np.array(rates))
        verdicts = [{"endorsed_index" if passed else "rejected_index": 0, "is_pass_fail": True} for passed in passes]
    else:
        is_wrong = generator.random(n) >= rates[0]
        endorsed = (correct + np.where(is_wrong, generator.integers(1, 4, n), 0)) % 4
        evidence = _evidence(np.eye(4)[endorsed], rates[0])
        verdicts = [{"endorsed_index": int(index)} for index in endorsed]
    before = prior.round(2).tolist()
    after = softmax(log(prior) + weight * log(evidence)).round(2).tolist()
    records = [
        LogRecord(model, "log", "baseline", f"p{row}", 1, options, before[row], None, after[row], key, **verdicts[row])
        for row, key in enumerate(correct.tolist())
    ]
    return imported_tables("test", records, count_error_rates(records)).revisions


def add_conversation(tables, turns, **columns):
    """Add one agent's turns. `columns` holds the values in `revisions` that differ from the defaults, and any team."""
    cell = {"study": "test", "model": "m", "dataset": "items", "elicitation": "imported", "condition": "logged"}
    columns = cell | {"problem_id": "p0", "trial": "0", "candidates": None, "correct_index": None} | columns
    columns.setdefault("agent", columns["model"])
    for turn in turns:
        tables.add_turn(columns, turn)
    for before, after in pairwise(turns):
        tables.add_revision(columns, before, after)


def turn_tables(revisions):
    """Return these rows of `revisions`, which have one verdict each, with the turns and signals that they imply."""
    tables = TurnTables()
    for row in revisions:
        row = {"study": "test", "trial": "0", "agent": row["model"], "correct_index": None} | row
        if row["step"] == 1:
            tables.add_turn(row, Turn(0, Belief(row["prior"])))
        verdict = Signal(likelihood=row.get("evidence"), **{name: row[name] for name in VERDICT_FIELDS if name in row})
        belief = Belief(fault="no JSON") if row["is_fallback"] else Belief(row["posterior"])
        tables.add_turn(row, Turn(row["step"], belief, [verdict], cost_usd=row.get("cost_usd")))
        tables.revisions.append(row)
    return tables


class Tables:
    """The study 'test' in memory, from `TurnTables` or rows of `revisions`. Those that are no fallbacks are clean."""

    def __init__(self, turns):
        self.connection = duckdb.connect()
        tables = turns if isinstance(turns, TurnTables) else turn_tables(turns)
        for table in RECORD_TABLES:
            table.create(self.connection)
        columns = {"settings": "{}", "locked_settings": "[]", "versions": "{}"}
        columns |= {"n_planned": 0, "n_finished": 0, "is_simulated": True}
        STUDIES.insert(self.connection, [columns | {"study": "test", "created_at": datetime(2026, 1, 1)}])
        tables.revisions = [{"is_clean": not row["is_fallback"]} | row for row in tables.revisions]
        tables.insert(self.connection)
        problems = []
        for dataset, problem_id in {(row["dataset"], row["problem_id"]) for row in tables.revisions}:
            domain = "odd" if int(problem_id[1:]) % 2 else "even"
            problems.append({"study": "test", "dataset": dataset, "problem_id": problem_id, "domain": domain})
        PROBLEMS.insert(self.connection, problems)
        store_conditions(self.connection, "test")
        self.data = StudyData(self.connection, "test")

    def analyse(self, *only):
        """Fill the tables with these names, or all of them, and return this object."""
        self.data = StudyData(self.connection, "test")
        for analysis in ANALYSES:
            analysis.table.create(self.connection)
        for analysis in ANALYSES:
            if not only or analysis.table.name in only:
                analysis.run(self.data)
        return self

    def select(self, query, *parameters):
        return fetch_rows(self.connection, query, parameters)

    def one(self, query, *parameters):
        (row,) = self.select(query, *parameters)
        return SimpleNamespace(**row)

    def page(self):
        return render_page(self.connection, ["test"])


def measured(agents, n, conditions=("baseline",), elicitations=("stated",)):
    """Return the study of these agents, which are given by model name, before any analysis has run."""
    rows = []
    for model, condition, elicitation in product(agents, conditions, elicitations):
        rows += revision_rows(model, agents[model], n, condition, elicitation)
    return Tables(rows)
