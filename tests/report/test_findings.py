"""Sentences about several models say once what holds most widely, and name every exception."""

from alphalaw.report.rows.row import Row
from alphalaw.report.sections.findings import Finding, state_each, summarise

GAINS = "gain{s}"
IS_HARMED = "{is} harmed"
DATASETS = ("art", "law", "maths", "physics")


def finding(model, phrase, dataset=""):
    label = f"{model} ({dataset})" if dataset else model
    return Finding(Row(columns={"dataset": dataset}, subject=model, group=dataset, label=label), phrase)


def on_every_dataset(models, harmed=()):
    findings = []
    for dataset in DATASETS:
        findings += [finding(model, IS_HARMED if (model, dataset) in harmed else GAINS, dataset) for model in models]
    return findings


def test_a_few_models_are_named_with_the_commonest_finding_first():
    findings = [finding("a", IS_HARMED), finding("b", GAINS), finding("c", GAINS)]
    assert summarise(findings) == ["b and c gain; a is harmed."]
    assert state_each(findings) == ["a is harmed.", "b gains.", "c gains."]


def test_many_models_are_counted_and_the_exception_is_named():
    findings = [finding(model, GAINS) for model in "abcde"] + [finding("f", IS_HARMED)]
    assert summarise(findings) == ["5 of the 6 models gain.", "The exception: f is harmed."]
    assert state_each(findings) == []


def test_where_there_is_no_majority_every_model_is_named():
    findings = [finding(model, GAINS) for model in "ab"] + [finding(model, IS_HARMED) for model in "cd"]
    assert summarise(findings) == ["2 of the 4 models gain.", "That holds for a and b.", "c and d are harmed."]


def test_a_model_with_nothing_to_say_is_not_counted_among_all():
    findings = [finding(model, GAINS) for model in "abcde"]
    assert summarise(findings) == ["All 5 models gain."]
    assert summarise([*findings, finding("f", "")]) == ["5 of the 6 models gain.", "That holds for a, b, c, d and e."]


def test_what_holds_on_every_dataset_is_said_once():
    assert summarise(on_every_dataset("abcd")) == ["On each of the 4 datasets, all 4 models gain."]
    always_harmed = [("b", dataset) for dataset in DATASETS]
    assert summarise(on_every_dataset("ab", always_harmed)) == ["On each of the 4 datasets, a gains; b is harmed."]


def test_an_exception_on_the_fourth_dataset_is_named():
    assert summarise(on_every_dataset("ab", harmed=[("b", "physics")])) == [
        "In 7 of the 8 combinations of model and dataset, the model gains.",
        "The exception: b (physics) is harmed.",
    ]
    assert summarise(on_every_dataset("a", harmed=[("a", "physics")])) == [
        "On 3 of the 4 datasets, a gains.",
        "The exception: a (physics) is harmed.",
    ]
