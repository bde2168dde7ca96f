"""A simulated agent's revisions as the analyses see them, made on arrays: no prompts, no ledger and no files."""

from datetime import datetime
from itertools import pairwise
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
from alphalaw.store.results.conditions import store_conditions
from alphalaw.store.results.imported_turns import imported_tables
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.record_tables import PROBLEMS, RECORD_TABLES, STUDIES
from alphalaw.store.results.turns import VERDICT_FIELDS, Turn, TurnTables
from alphalaw.study.belief import Belief
from alphalaw.study.built_in_conditions import BUILT_IN_CONDITIONS
from simulated.agent import log, seeded, softmax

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
    """`design` is as in `Agent.varied`."""
    revisions, facts = agent.varied(n, k, **design)
    return cell_of(revisions, **facts)


def revision_rows(model, agent, n, condition="baseline", elicitation="stated"):
    """Rows of `revisions` under one of the paper's conditions. Those with equal K share their priors."""
    settings = BUILT_IN_CONDITIONS[condition]
    k, s, generator = settings.k or 4, settings.reliability or 0.9, seeded(agent.seed, model, condition, elicitation)
    letters, shared = np.arange(k), seeded(agent.seed, k)
    order = np.roll(letters, -settings.is_rotated)
    key = shared.integers(k, size=n)
    beliefs = softmax(log(agent.priors(key, k, shared))[:, order] + agent.first_option_bonus * (letters == 0))
    prior, correct = agent.write(beliefs, shared), np.argsort(order)[key]
    tops = prior == prior.max(axis=1, keepdims=True)
    own = tops / tops.sum(axis=1, keepdims=True) * (not settings.hides_prior)
    is_fallback = shared.random(n) < agent.fallback_rate
    votes = generator.multinomial(8, beliefs) / 8
    for step in range(1, settings.steps + 1):
        errs = generator.random(n) >= (s if settings.verifier == "fallible" else 1)
        endorsed = (correct + errs * generator.integers(1, k, n)) % k
        verdict = (letters == endorsed[:, None]) * float(settings.verifier != "silent")
        evidence, acted_on = (
            np.where(verdict > 0, each, (1 - each) / (k - 1)) if verdict.any() else np.full((n, k), 1 / k)
            for each in (s, agent.assumed_reliability or s)
        )
        shift = agent.paraphrase_shift * (condition == "paraphrase_2") - agent.decay * (step - 1)
        beliefs = agent.respond(prior if agent.from_stated else beliefs, acted_on, verdict, own, [], generator, shift)
        posterior = agent.write(beliefs, generator)
        for at in range(n):
            cell = {"model": model, "dataset": "items", "elicitation": elicitation, "condition": condition}
            told = {"endorsed_index": int(endorsed[at]), "reliability": s} if verdict.any() else {}
            yield (
                cell
                | told
                | {
                    "problem_id": f"p{at}",
                    "step": step,
                    "candidates": [f"option {each}" for each in order],
                    "prior": list(prior[at] / prior[at].sum()),
                    "prior_mass": prior[at].sum(),
                    "evidence": list(evidence[at]),
                    "posterior": None if is_fallback[at] else list(posterior[at] / posterior[at].sum()),
                    "posterior_mass": posterior[at].sum(),
                    "correct_index": int(correct[at]),
                    "is_prior_hidden": settings.hides_prior,
                    "vote_shares": list(votes[at]),
                    "is_fallback": bool(is_fallback[at]),
                }
            )
        prior = posterior


def log_rows(model, n, seed, rates=(0.8, 0.3), weight=1.0):
    """An imported log, with no reliability, of an agent that knows its verifier's error rates and writes two decimals.

    Two rates are those at which a right and a wrong answer pass. One is how often, of four options, the right one is
    named. With a weight of 1 on that evidence the agent is an exact Bayesian.
    """
    generator, is_pass_fail = seeded(seed, model, n), len(rates) == 2
    prior = generator.dirichlet([2] * (2 if is_pass_fail else 4), n)
    correct = (prior.cumsum(axis=1) > generator.random((n, 1))).argmax(axis=1)
    if is_pass_fail:
        passes = generator.random(n) < np.array(rates)[correct]
        evidence = np.where(passes[:, None], rates, 1 - np.array(rates))
        verdicts = [{"endorsed_index" if each else "rejected_index": 0, "is_pass_fail": True} for each in passes]
    else:
        named = (correct + (generator.random(n) >= rates[0]) * generator.integers(1, 4, n)) % 4
        evidence = np.where(np.arange(4) == named[:, None], rates[0], (1 - rates[0]) / 3)
        verdicts = [{"endorsed_index": int(each)} for each in named]
    before, after = prior.round(2).tolist(), softmax(log(prior) + weight * log(evidence)).round(2).tolist()
    options = OWN_OR_OTHER if is_pass_fail else list("abcd")
    logged = [
        LogRecord(model, "log", "baseline", f"p{at}", 1, options, before[at], None, after[at], key, **verdicts[at])
        for at, key in enumerate(correct.tolist())
    ]
    return imported_tables("test", logged, count_error_rates(logged)).revisions


def add_conversation(tables, turns, **about):
    """One agent's turns. `about` holds the columns of `revisions` that differ from the defaults, and any team."""
    cell = {"study": "test", "model": "m", "dataset": "items", "elicitation": "imported", "condition": "logged"}
    about = cell | {"problem_id": "p0", "trial": "0", "candidates": None, "correct_index": None} | about
    about.setdefault("agent", about["model"])
    for turn in turns:
        tables.add_turn(about, turn)
    for before, after in pairwise(turns):
        tables.add_revision(about, before, after)


def turn_tables(revisions):
    """Rows of `revisions` with probabilities and one verdict each, and the turns and signals that they imply."""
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

    def __init__(self, given):
        self.connection, tables = duckdb.connect(), given if isinstance(given, TurnTables) else turn_tables(given)
        for table in RECORD_TABLES:
            table.create(self.connection)
        about = {"settings": "{}", "locked_settings": "[]", "versions": "{}"}
        about |= {"n_planned": 0, "n_finished": 0, "is_simulated": True}
        STUDIES.insert(self.connection, [about | {"study": "test", "created_at": datetime(2026, 1, 1)}])
        tables.revisions = [{"is_clean": not row["is_fallback"]} | row for row in tables.revisions]
        tables.insert(self.connection)
        ids = {(row["dataset"], row["problem_id"]) for row in tables.revisions}
        problems = ({"dataset": of, "problem_id": id, "domain": ("even", "odd")[int(id[1:]) % 2]} for of, id in ids)
        PROBLEMS.insert(self.connection, ({"study": "test"} | row for row in problems))
        store_conditions(self.connection, "test")
        self.data = StudyData(self.connection, "test")

    def analyse(self, *only):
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
    """The unanalysed tables of these agents, by model name."""
    cells = [(model, each, how) for model in agents for each in conditions for how in elicitations]
    return Tables(row for model, *design in cells for row in revision_rows(model, agents[model], n, *design))
