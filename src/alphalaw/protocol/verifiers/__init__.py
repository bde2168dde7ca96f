"""The verifiers, which give a verdict on a model's answer.

`verdict.py` defines what a verifier is given (a `Case`) and what it returns (a `Verdict`). Each other module is one
kind: `key.py` uses the answer key, `function.py` a user's function, `judge.py` another model, and `column.py` a column
of the problem file.
"""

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
"""The verifier for each type of settings. A built-in verifier's settings are only its name."""


def verifier_for(source: Source) -> Verifier:
    """Build the verifier that gives a source's verdicts."""
    verifier = VERIFIERS[type(source.verifier)](source.verifier)
    if isinstance(verifier, UserVerifier):
        verifier.must_name_a_candidate = source.must_name_a_candidate
    return verifier
