"""Sentences about several models name them while they are few, and count them when they are many."""

from alphalaw.report.rows.row import Row
from alphalaw.report.sections.findings import Finding, state_each, summarise

GAINS = "gain{s}"
IS_HARMED = "{is} harmed"


def finding(model, phrase, group=""):
    label = f"{model} ({group})" if group else model
    return Finding(Row(columns={}, subject=model, group=group, label=label), phrase)


def test_a_few_models_are_named_with_the_commonest_finding_first():
    findings = [finding("a", IS_HARMED), finding("b", GAINS), finding("c", GAINS)]
    assert summarise(findings) == ["b and c gain; a is harmed."]
    assert state_each(findings) == ["a is harmed.", "b gains.", "c gains."]


def test_many_models_are_counted():
    findings = [finding(model, GAINS) for model in "abc"] + [finding("d", IS_HARMED)]
    assert summarise(findings) == ["Of 4 models, 3 gain; 1 is harmed."]
    assert state_each(findings) == []


def test_a_model_with_nothing_to_say_is_not_counted_among_all():
    assert summarise([finding("a", GAINS), finding("b", GAINS)]) == ["Both models gain."]
    assert summarise([finding("a", GAINS), finding("b", "")]) == ["a gains."]


def test_groups_that_disagree_get_a_sentence_each():
    findings = [finding(model, GAINS, "maths") for model in "ab"] + [finding(model, IS_HARMED, "law") for model in "ab"]
    assert summarise(findings) == ["maths: Both models gain.", "law: Both models are harmed."]
