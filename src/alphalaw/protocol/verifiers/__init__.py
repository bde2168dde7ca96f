"""Who gives the verdict on a model's answer. Each kind of verifier is one module, listed here."""

from collections.abc import Callable
from typing import Any

from alphalaw.protocol.verifiers.column import FileColumn
from alphalaw.protocol.verifiers.function import Function
from alphalaw.protocol.verifiers.judge import Judge
from alphalaw.protocol.verifiers.key import AnswerKey
from alphalaw.protocol.verifiers.verdict import Verifier
from alphalaw.study.verifiers import ColumnVerifier, FunctionVerifier, ModelVerifier, VerifierSettings

VERIFIERS: dict[type, Callable[[Any], Verifier]] = {
    str: AnswerKey,
    FunctionVerifier: Function,
    ModelVerifier: Judge,
    ColumnVerifier: FileColumn,
}


def verifier_for(settings: VerifierSettings) -> Verifier:
    return VERIFIERS[type(settings)](settings)
