"""Deciding which settings a run locks.

A study's setup calls `settings_to_lock` before any model is called, and compares the result with what the study's
earlier runs locked. `locked_settings.py` does that comparison.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from alphalaw.study.built_in_conditions import BUILT_IN_TEMPLATES, PAPER_CONDITIONS
from alphalaw.study.conditions import Condition
from alphalaw.study.locked_settings import WHOLE_STUDY, LockedSettings, Owner
from alphalaw.study.settings import MEASUREMENT_SETTINGS, Study
from alphalaw.study.treatments import Treatment
from alphalaw.study.verifiers import FunctionVerifier

TEMPLATES_AS_WRITTEN = {"templates": "as written"}
"""Records that the user's templates are sent unchanged. See `sends_templates_as_written`."""


def settings_to_lock(
    study: Study,
    treatments: Iterable[Treatment],
    by_owner: Mapping[Owner, Mapping[str, Any]],
    *,
    is_new: bool,
) -> LockedSettings:
    """Collect every setting of a run that shapes its measurements.

    Args:
        study: The study as this run defines it.
        treatments: The conditions that this run uses, with their defaults filled in.
        by_owner: The settings of each model's route, and the fingerprint of each of the user's functions.
        is_new: Whether this is the study's first run.
    """
    locked = LockedSettings()
    if study.kind == "study":
        _lock_problem_settings(locked, study, treatments, is_new=is_new)
    else:
        _lock_transcript_settings(locked, study)
    for owner, settings in by_owner.items():
        locked.add(owner, settings)
    return locked


def _lock_transcript_settings(locked: LockedSettings, study: Study) -> None:
    """Add the settings of a scan or a replay. A replay may gain system prompts, and may not change one."""
    locked.add(WHOLE_STUDY, {"kind": study.kind, "labeller": study.labeller})
    locked.add(WHOLE_STUDY, study.model_dump(include={"seed", "replicate", "second_askings"}))
    if study.replay:
        locked.add(WHOLE_STUDY, {"scan": study.replay.scan, "temperature": study.temperature})
        for variant, text in study.replay.systems.items():
            locked.add(Owner(variant=variant), {"system": text})


def _lock_problem_settings(
    locked: LockedSettings, study: Study, treatments: Iterable[Treatment], *, is_new: bool
) -> None:
    """Add the settings, prompts and conditions of a study that asks problems."""
    locked.add(WHOLE_STUDY, study.model_dump(include=MEASUREMENT_SETTINGS))
    prompts = dict(study.prompts)
    locked.add(Owner(wording="prompts"), prompts)
    if study.grader:
        locked.add(WHOLE_STUDY, {"grader": study.grader.name})
    if is_new and not BUILT_IN_TEMPLATES.issuperset(prompts.values()):
        locked.add(Owner(wording="prompts"), TEMPLATES_AS_WRITTEN)
    for treatment in treatments:
        _lock_treatment(locked, treatment)


def sends_templates_as_written(condition: Condition, locked: LockedSettings | None) -> bool:
    """Return whether the user's templates for this condition are sent unchanged.

    Normally they are. But earlier versions of alphalaw sometimes sent built-in text in place of the user's. A condition
    that began under such a version goes on as it began, so that its trials are alike and its stored replies keep their
    call keys.

    Args:
        condition: A condition that the run uses.
        locked: What the study's earlier runs locked, or None for a new study.
    """
    if locked is None:
        return True
    earlier = locked.of(_owner_of_templates(condition))
    # A condition that has run has locked either the study's feedback template or a definition of its own.
    has_begun = "feedback" in earlier or "definition" in earlier
    began_as_written = "templates" in earlier
    return began_as_written or not has_begun


def _lock_treatment(locked: LockedSettings, treatment: Treatment) -> None:
    """Add one condition's teams, templates and definition to the locked settings."""
    condition = treatment.settings
    if condition.agents == "all":
        for model, team in treatment.teams.items():
            locked.add(Owner(model=model, condition=condition.name), {"team": [agent.name for agent in team]})
    locked.add(Owner(wording=condition.wording), treatment.inherited)
    if treatment.verbatim:
        locked.add(_owner_of_templates(condition), TEMPLATES_AS_WRITTEN)
    if condition.name == "multistep":
        locked.add(WHOLE_STUDY, {"steps": treatment.steps})
    # The paper's conditions never change, so their names define them.
    if condition not in PAPER_CONDITIONS:
        locked.add(Owner(condition=condition.name), {"definition": _definition_to_lock(condition)})


def _owner_of_templates(condition: Condition) -> Owner:
    """Return the part of the study under which a condition's templates are locked.

    The paper's conditions have none of their own, so for them it is the study's `prompts` or one of its paraphrases.
    """
    if condition in PAPER_CONDITIONS:
        return Owner(wording=condition.wording)
    return Owner(condition=condition.name)


def _definition_to_lock(condition: Condition) -> dict[str, Any]:
    """Return the settings in which a condition differs from the defaults, as JSON values."""
    # `like` names a condition to inherit from. While it is set, `Condition` also dumps the settings that were given at
    # their defaults, so it is removed here and added back below.
    standalone = condition.model_copy(update={"like": None})
    definition = standalone.model_dump(mode="json", exclude_defaults=True, exclude={"name"})

    # A function is locked by its name alone, so that its file can move and its timeout can change.
    source_definitions = definition.get("sources") or [definition]
    for source, source_definition in zip(condition.sources or [condition], source_definitions, strict=True):
        if isinstance(source.verifier, FunctionVerifier):
            source_definition["verifier"] = {"function": source.verifier.name}

    if condition.like:
        definition["like"] = condition.like
    return definition
