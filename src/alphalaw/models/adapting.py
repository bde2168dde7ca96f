"""Fitting our parameters to what a provider takes. Each change is said once, and shows in the table `sent`."""

import logging
import re

from alphalaw.errors import InputError
from alphalaw.models.faults import Fault
from alphalaw.models.route import Route
from alphalaw.protocol.replies import Json

log = logging.getLogger("alphalaw")
FEW_LOGPROBS = 5
UNEXPLAINED_REFUSALS_OF_N = 3

NAMES = {
    "top_logprobs": r"top.logprobs|logprobs(?=.{0,60}(at most|less than|greater than|max))",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "response_format": r"response_format|json.schema|output_format|response.?(json_?schema|schema|mime)"
    r"|structured output",
    "n": r"(?<![\w\\-])n(?![\w'’-]\w)\b|completion choices?|candidate_?count|multiple (candidates|choices|completions)",
}
"""How errors speak of each parameter that we can do without."""
REFUSING = (
    r"unsupported|unrecogni[sz]ed|unknown|unexpected|unavailable|invalid|deprecated|extra|must|should|only|cannot"
    r"|(not|n't) (\w+ )?(support|allow|permit|enable|availab|accept)\w*|at most|less than|greater than|exceed\w*"
)
ECHOED_SETTING = re.compile(r"""\w+\\?["']?\s*[:=]\s*(-?\d[\d.]*|\{|\[|true|false)""", re.IGNORECASE)


class Adapter:
    """A change is first tried on the rejected call alone. Only if that call then succeeds is it made for all."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._accepted: dict[str, bool] = {}
        self._refused: set[str] = set()
        self._refusals_of_n = 0
        self._said: set[str] = set()

    def say(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            log.warning("%s: %s", self._route.model, notice)

    def require_logprobs(self) -> None:
        if not self._route.accepts(self._in_dialect({"logprobs": True, "top_logprobs": FEW_LOGPROBS})):
            raise InputError(f"{self._route.model} does not give logprobs; use --elicitation stated")

    def sent(self, asked: Json, suspects: list[str] | None = None) -> Json:
        """The parameters for litellm, changed for what the provider has refused and for this call's suspects."""
        route, parameters = self._route, {}
        for name, value in asked.items():
            if _setting(name, value) in self._refused or name in (suspects or ()):
                if name == "max_tokens":
                    parameters["max_completion_tokens"] = value
                elif name == "top_logprobs":
                    parameters[name] = min(FEW_LOGPROBS, value)
            elif name.endswith("logprobs") or self._is_accepted(name, value):
                parameters[name] = value
        return self._in_dialect(parameters, route.extras)

    def _is_accepted(self, name: str, value: object) -> bool:
        if (setting := _setting(name, value)) not in self._accepted:
            self._accepted[setting] = name == "max_tokens" or self._route.accepts({name: value})
            if not self._accepted[setting]:
                self.say(f"does not take {setting}, so it is left out")
        return self._accepted[setting]

    def _in_dialect(self, parameters: Json, extras: Json | None = None) -> Json:
        parameters = parameters | (extras or {})
        if "top_logprobs" in parameters and self._route.provider == "together_ai":
            parameters["logprobs"] = parameters.pop("top_logprobs")
        if "top_logprobs" in parameters and self._route.provider in ("gemini", "vertex_ai"):
            parameters["allowed_openai_params"] = [*parameters.get("allowed_openai_params", ()), "top_logprobs"]
        return parameters

    def suspects(self, asked: Json, sent: Json, earlier: list[str], fault: Fault) -> list[str] | None:
        """The parameters to change when this rejected call is tried again; None if no change would help."""
        if fault.kind != "rejected":
            return None
        if self.sent(asked, earlier) != sent:
            return earlier
        tries = [*blamed(fault), *(["n?"] if "n" in sent else [])]
        for name in tries:
            # Some servers refuse n without naming it. "n?" marks that the error did not say so.
            more = [*earlier, name, *(["n"] if name == "n?" else [])]
            if self.sent(asked, more) != sent:
                return more
        return None

    def succeeded(self, asked: Json, suspects: list[str]) -> None:
        """A call went through with these changes, so later calls get them from the start."""
        if "n" in asked:
            self._refusals_of_n = self._refusals_of_n + 1 if "n?" in suspects else 0
        is_n_in_doubt = "n?" in suspects and self._refusals_of_n < UNEXPLAINED_REFUSALS_OF_N
        for name in suspects:
            if name in asked and not (name == "n" and is_n_in_doubt):
                self._refused.add(setting := _setting(name, asked[name]))
                change = {"max_tokens": "sent as max_completion_tokens", "top_logprobs": f"cut to {FEW_LOGPROBS}"}
                self.say(f"refused {setting}, so it is {change.get(name, 'left out')}")


def _setting(name: str, value: object) -> str:
    """Providers refuse some temperatures and take others."""
    return f"{name} {value}" if name == "temperature" else name


def blamed(fault: Fault) -> list[str]:
    """The parameters that a rejection objects to, as against those that it merely quotes."""
    if fault.parameter in NAMES:
        return [str(fault.parameter)]
    text = fault.cause.partition(": ")[2]
    if len(ECHOED_SETTING.findall(text)) > 1:
        text = ECHOED_SETTING.sub("", text)
    if re.search(r"\buse\W+max_completion_tokens|max_tokens\W+(is )?(not |un)supported", text, re.IGNORECASE):
        return ["max_tokens"]
    named = [name for name, pattern in NAMES.items() if re.search(pattern, text, re.IGNORECASE)]
    # Where it names several, the objection must stand right beside the name.
    filler = r"(\W+(request|parameters?|arguments?|fields?|values?|supplied|for|is|are|does|may|can))*\W{0,4}"
    gap = filler if len(named) > 1 else ".*"
    beside = "({refusing}){gap}({name})|({name}){gap}({refusing})"
    return [
        name
        for name in named
        if re.search(beside.format(refusing=REFUSING, gap=gap, name=NAMES[name]), text, re.IGNORECASE)
    ]
