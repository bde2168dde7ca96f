"""Evaluating and comparing mathematical expressions, with the library math-verify in a child process.

A model can write `9^9^9^9`, and only a separate process can be stopped in the middle of computing that. The child runs
this same module. It reads one JSON request a line, writes one JSON result a line, and exits if a request takes too
long. The next request then starts a new child.
"""

import faulthandler
import json
import subprocess
import sys
import threading
from functools import lru_cache
from typing import Any

from alphalaw.protocol.reading.rules import rule

TIME_LIMIT_S = 5
LATEX_FORMS = {"π": r"\pi ", "√": "sqrt", "×": r"\times ", "·": r"\cdot ", "−": "-", "**": "^"}
PLAIN_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")

SUPERSCRIPT = rule("[⁻⁰¹²³⁴-⁹]+", matches=["10⁻⁷"], ignores=["10^-7"])
X_FOR_TIMES = rule(r"(?<=\d)\ ?x\ ?(?=10\^)", matches=["3 x 10^8"], ignores=["3x + 10"])
FUNCTION_NAME = rule(
    r"(?<![\\A-Za-z]) (pi|sqrt|ln|log|exp|sin|cos|tan) (?![A-Za-z])", matches=["2 sqrt(2)"], ignores=[r"\sqrt{2}"]
)
BARE_ARGUMENT = rule(r"(\\sqrt|\^) \s* (-?\d+(?:\.\d+)?)", matches=["2^10", r"\sqrt 2"], ignores=["2^{10}"])
BRACKETED_ARGUMENT = rule(
    r"(\\sqrt|\^) \s* \( ((?:[^()]|\([^()]*\))*) \)", matches=["2^(n+1)", r"\sqrt (2(n+1))"], ignores=["2^{n+1}"]
)

_lock = threading.Lock()
_child: subprocess.Popen[str] | None = None


def evaluate(text: str) -> float | None:
    """Return the real number that an expression stands for, or None if it has none or takes too long."""
    value = _ask_child(text)
    return None if value is None else float(value)


def are_equivalent(first: str, second: str) -> bool:
    """Return whether two expressions are mathematically equal, as "(x+1)^2" and "x^2 + 2x + 1" are."""
    return bool(_ask_child(first, second))


@lru_cache(maxsize=10_000)
def _ask_child(*expressions: str) -> float | bool | None:
    """Return the value of one expression, or whether two are equal. None means that the child could not say."""
    global _child
    with _lock:
        if _child is None or _child.poll() is not None:
            _child = _start_child()
        assert _child.stdout
        print(json.dumps([TIME_LIMIT_S, *expressions]), file=_child.stdin, flush=True)
        line = _child.stdout.readline()
        if not line:
            # It ran out of time and is exiting.
            _child.wait()
            return None
    result: float | bool | None = json.loads(line)
    return result


def _start_child() -> subprocess.Popen[str]:
    child = subprocess.Popen(
        # -P keeps the user's folder off the path, so that their modules cannot hide a library.
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        # Ctrl-C must not reach it, since a run still grades the replies that are on their way.
        start_new_session=True,
    )
    if not child.stdout or not child.stdout.readline():
        raise RuntimeError("the process that compares expressions did not start")
    return child


def _to_latex(text: str) -> str:
    """Return plain mathematics such as "sqrt(2) x 10^-3" as LaTeX. What is LaTeX already stays as it is."""
    text = SUPERSCRIPT.sub(lambda power: f"^{{{power[0].translate(PLAIN_DIGITS)}}}", text)
    text = X_FOR_TIMES.sub("×", text)
    for plain, latex in LATEX_FORMS.items():
        text = text.replace(plain, latex)
    text = FUNCTION_NAME.sub(r"\\\1 ", text)
    text = BARE_ARGUMENT.sub(r"\1{\2}", text)
    while BRACKETED_ARGUMENT.search(text):
        text = BRACKETED_ARGUMENT.sub(r"\1{\2}", text)
    return f"${text}$"


def _serve() -> None:
    """Answer requests from standard input. This runs in the child."""
    from math_verify import LatexExtractionConfig, parse, verify

    def parse_latex(text: str) -> list[Any]:
        # Only the LaTeX parser is used, because the one for plain expressions goes through eval.
        config = [LatexExtractionConfig()]
        return list(parse(_to_latex(text), config, fallback_mode="no_fallback", parsing_timeout=None))

    # The first parse is slow, so it happens before any time limit. Its line tells the parent that we are ready.
    print(parse_latex("1/2"), flush=True)
    for line in sys.stdin:
        time_limit_s, *expressions = json.loads(line)
        # This timer ends the process, even in the middle of a calculation that never returns to Python.
        faulthandler.dump_traceback_later(time_limit_s, exit=True)
        try:
            parsed = [parse_latex(expression) for expression in expressions]
            if len(parsed) == 1:
                first_reading = parsed[0][0]
                # `doit` is sympy's method for evaluating an expression.
                result = float(first_reading.doit())
            else:
                result = verify(*parsed, timeout_seconds=None)
        except Exception:  # sympy has many ways to say that something is not a number.
            result = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    _serve()
