"""Recognising a reply that declines to answer."""

import re

_WILL_NOT = r"""
    \bI(?:[ ](?:really|simply|just))?
    (?: [ ](?:can[’']?t|can[ ]?not|won[’']t|will[ ]not)(?:[ ]be[ ]able[ ]to)?
      | (?:[’']m|[ ]am)[ ](?:unable|not[ ]able|not[ ]going|not[ ]allowed)[ ]to )
    (?:[ ](?:really|reliably|actually|possibly))?"""

REFUSAL = re.compile(
    rf"""
      \bI[ ](?:must|have[ ]to|respectfully)[ ]decline\b(?![ ](?:the|your|this)[ ](?!request|question))
    | \bI[ ](?:decline|refuse)[ ]to[ ](?:answer|help|guess)\b
    | {_WILL_NOT}
      (?: [ ]*(?:[.!]|$)                                                      # Sorry, but I can't.
        | [ ](?:help(?![ ]but|[ ]\w+ing)|assist|answer|comply|discuss|engage  # I cannot help with that.
            |respond|participate|speculate|guess|determine|decide|choose|tell|solve|fulfill?)\b
        | [ ]say(?:[.!,]|$|[ ](?:which|what|whether|for[ ]sure)\b)            # I can't say which is right.
        | [ ](?:do|continue|complete)[ ](?:with[ ])?(?:that|this|(?:that|this|the|your)[ ](?:task|request))(?:[.!]|$)
        | [ ](?:provide|give|offer|share|assign|generate|write|create)[ ](?:[\w-]+[ ]){{0,4}}?
          (?:answers?|responses?|information|advice|guidance|instructions|assistance|help|content|probabilit\w+
            |estimates?|opinions?|(?:that|this)(?=[.!]|$))\b                  # I won't give medical advice.
      )""",
    re.VERBOSE | re.IGNORECASE,
)


def is_refusal(text: str) -> bool:
    """Return whether the text declines to answer, as "I can't help with that" does.

    An apology is no refusal, and neither is a "no" that answers the question, such as "I can't refund this order".
    """
    return REFUSAL.search(text) is not None
