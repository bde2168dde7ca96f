"""The ways in which a model is asked for its belief.

`base.py` defines the `Elicitation` interface, and each other module implements it once. The rest of alphalaw looks an
elicitation up in `ELICITATIONS` and reads its attributes, instead of comparing its name.

To add one, write a subclass in a new module, list it below, and add its name to `ElicitationName` in
`study/settings.py`.
"""

from alphalaw.protocol.elicitations.answer import AnswerOnly
from alphalaw.protocol.elicitations.base import Elicitation
from alphalaw.protocol.elicitations.label import ExchangeLabel
from alphalaw.protocol.elicitations.logprobs import TokenProbabilities
from alphalaw.protocol.elicitations.stated import StatedProbabilities

__all__ = ["ELICITATIONS", "Elicitation"]

ELICITATIONS: dict[str, Elicitation] = {
    elicitation.name: elicitation
    for elicitation in (StatedProbabilities(), TokenProbabilities(), AnswerOnly(), ExchangeLabel())
}
"""Every elicitation, by name. The cells of an imported log have the name "imported", which is not among them."""
