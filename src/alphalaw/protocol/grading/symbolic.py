"""Mathematical expressions, read by math-verify in a helper process.

A model can write `9^9^9^9`. Only a separate process can be stopped in the middle of that.
"""

import faulthandler
import json
import re
import subprocess
import sys
import threading
from functools import lru_cache
from typing import Any

TIME_LIMIT_S = 5
REPLACEMENTS = {"π": r"\pi ", "√": "sqrt", "×": r"\times ", "·": r"\cdot ", "−": "-", "**": "^"}
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_lock = threading.Lock()
_helper: subprocess.Popen[str] | None = None


def evaluate(text: str) -> float | None:
    """The real number that an expression stands for."""
    value = _ask(text)
    return None if value is None else float(value)


def are_equivalent(first: str, second: str) -> bool:
    return bool(_ask(first, second))


@lru_cache(maxsize=10_000)
def _ask(*texts: str) -> float | bool | None:
    global _helper
    with _lock:
        if _helper is None or _helper.poll() is not None:
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            _helper = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, start_new_session=True
            )
            if not _helper.stdout or not _helper.stdout.readline():
                raise RuntimeError("the process that compares expressions did not start")
        print(json.dumps([TIME_LIMIT_S, *texts]), file=_helper.stdin, flush=True)
        line = _helper.stdout.readline() if _helper.stdout else ""
        if not line:
            _helper.wait()
    result: float | bool | None = json.loads(line or "null")
    return result


def _latex(text: str) -> str:
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", lambda power: f"^{{{power[0].translate(SUPERSCRIPTS)}}}", text)
    text = re.sub(r"(?<=\d) ?x ?(?=10\^)", "×", text)
    for plain, latex in REPLACEMENTS.items():
        text = text.replace(plain, latex)
    text = re.sub(r"(?<![\\A-Za-z])(pi|sqrt|ln|log|exp|sin|cos|tan)(?![A-Za-z])", r"\\\1 ", text)
    text = re.sub(r"(\\sqrt|\^)\s*(-?\d+(?:\.\d+)?)", r"\1{\2}", text)
    while (braced := re.sub(r"(\\sqrt|\^)\s*\(((?:[^()]|\([^()]*\))*)\)", r"\1{\2}", text)) != text:
        text = braced
    return f"${text}$"


def _serve() -> None:
    from math_verify import LatexExtractionConfig, parse, verify

    def read(text: str) -> list[Any]:
        # The LaTeX parser alone: the one for plain expressions goes through eval.
        found = parse(_latex(text), [LatexExtractionConfig()], fallback_mode="no_fallback", parsing_timeout=None)
        return list(found)

    print(read("1/2"), flush=True)
    for line in sys.stdin:
        time_limit_s, *texts = json.loads(line)
        faulthandler.dump_traceback_later(time_limit_s, exit=True)
        try:
            parsed = [read(text) for text in texts]
            result = float(parsed[0][0].doit()) if len(parsed) == 1 else verify(*parsed, timeout_seconds=None)
        except Exception:  # sympy has many ways to say that something is not a number.
            result = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    _serve()
