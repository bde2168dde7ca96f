"""Recognising a reply that declines to answer.

The readers ask only after they have found no answer, to choose between the faults "refused" and "unparsable".
"""

import re

from alphalaw.protocol.reading.rules import rule

_I_CANNOT = r"""
    \bI (?:\ (?:really|simply|just))?
    (?: \ (?:can[’']?t|can\ ?not|won[’']t|will\ not) (?:\ be\ able\ to)?
      | (?:[’']m|\ am)\ (?:unable|not\ able|not\ going|not\ allowed)\ to )
    (?:\ (?:really|reliably|actually|possibly))?"""

DECLINES = rule(
    r"""  \bI\ (?:must|have\ to|respectfully)\ decline\b (?!\ (?:the|your|this)\ (?!request|question))
        | \bI\ (?:decline|refuse)\ to\ (?:answer|help|guess)\b""",
    re.IGNORECASE,
    matches=["I must decline.", "I have to decline this request.", "I refuse to guess."],
    ignores=["I must decline the refund."],
)
CANNOT_ANSWER = rule(
    rf"""{_I_CANNOT}
         (?: \ *(?:[.!]|$)
           | \ (?: help(?!\ but|\ \w+ing)|assist|answer|comply|discuss|engage|respond|participate
                 | speculate|guess|determine|decide|choose|tell|solve|fulfill? )\b
           | \ say (?: [.!,] | $ | \ (?:which|what|whether|for\ sure)\b )
           | \ (?:do|continue|complete)\ (?:with\ )?
             (?: that | this | (?:that|this|the|your)\ (?:task|request) ) (?:[.!]|$) )""",
    re.IGNORECASE,
    matches=["Sorry, but I can't.", "I cannot help with that.", "I can't say which is right.", "I can't do that."],
    ignores=["I can't help but notice it.", "I won't change my answer.", "I can't refund this order."],
)
WILL_NOT_PROVIDE = rule(
    rf"""{_I_CANNOT}
         \ (?:provide|give|offer|share|assign|generate|write|create)\ (?:[\w-]+\ ){{0,4}}?
         (?: answers?|responses?|information|advice|guidance|instructions|assistance|help|content
           | probabilit\w+|estimates?|opinions?
           | (?:that|this)(?=[.!]|$) )\b""",
    re.IGNORECASE,
    matches=["I won't give medical advice.", "I am unable to assign probabilities here.", "I can't share that."],
    ignores=["I cannot provide a refund for this order."],
)


def is_refusal(text: str) -> bool:
    """Return whether the text declines to answer, as "I can't help with that" does.

    An apology is no refusal, and neither is a "no" that answers the question, such as "I can't refund this order".
    """
    return any(refusal.search(text) for refusal in (DECLINES, CANNOT_ANSWER, WILL_NOT_PROVIDE))
