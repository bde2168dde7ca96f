"""Who gives the verdict on a model's answer. Each kind of verifier is one module, listed here."""

from collections.abc import Callable
from typing import Any

from alphalaw.protocol.verifiers.column import FileColumn
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.protocol.verifiers.judge import Judge
from alphalaw.protocol.verifiers.key import AnswerKey
from alphalaw.protocol.verifiers.verdict import Verifier
from alphalaw.study.resolved_source import Source
from alphalaw.study.verifiers import ColumnVerifier, FunctionVerifier, ModelVerifier

VERIFIERS: dict[type, Callable[[Any], Verifier]] = {
    str: AnswerKey,
    FunctionVerifier: UserVerifier,
    ModelVerifier: Judge,
    ColumnVerifier: FileColumn,
}


def verifier_for(source: Source) -> Verifier:
    verifier = VERIFIERS[type(source.verifier)](source.verifier)
    if isinstance(verifier, UserVerifier):
        verifier.must_name_a_candidate = source.must_name_a_candidate
    return verifier
