"""Recognising a failed call whose error was logged in place of the reply.

`answers` asks this before it reads an answer, so that "HTTP 429" is never graded as the answer 429.
"""

import re

PROVIDER_ERROR = re.compile(
    r"""
    (?:RateLimit|API\w*|InternalServer|ServiceUnavailable|BadRequest|Authentication|InvalidRequest
      |Provider|Overloaded|Connect(?:ion)?|HTTP\w*|ContextWindowExceeded)(?:Error|Exception)\b    # APITimeoutError
    | \b(?:API|LLM|provider|request|generation)[ _](?:call[ ]|request[ ])?(?:error|fail(?:ed|ure))\b  # API failure
    | \b(?:rate[ _]limit(?:ed|[ _](?:reached|exceeded))|quota[ ]exceeded|exceeded[ ]your[ ]current[ ]quota)
    | \b(?:Throttling\w*|RESOURCE_EXHAUSTED|deadline[ _]exceeded|socket[ ]hang[ ]up|ECONN\w+|ETIMEDOUT|ReadTimeout)\b
    | \b(?:request|read|connection)[ ](?:timed[ ]out|reset|refused|aborted|error)\b
    | \b(?:maximum[ ]context[ ]length|context_length_exceeded|insufficient_quota|max[ ]retries[ ]exceeded)
    | \b(?:HTTP|status(?:[ ]code)?|error(?:[ ]code)?)\W{1,3}[45]\d\d\b                            # HTTP 401
    | \b[45]\d\d\W+(?:too[ ]many|internal[ ]server|bad[ ](?:gateway|request)|service[ ]unavailable
      |gateway[ ]time|unauthori[sz]ed|forbidden|overloaded)                                        # 502 Bad Gateway
    | ^\W*(?:internal[ ]server[ ]error|service[ ]unavailable|bad[ ]gateway|(?:model[ ]is[ ])?overloaded)\W*$
    """,
    re.VERBOSE | re.IGNORECASE,
)
ERROR_IN_PLACE_OF_REPLY = re.compile(
    r"""
    ^\W*(?:ERROR|FAILED|FAILURE|TIMEOUT|EXCEPTION)\b                       # ERROR no such deployment
    | ^\W*(?:[A-Z]+_)+(?:ERROR|FAILED|FAILURE|TIMEOUT)\b                   # PARSE_ERROR
    | (?i:^\W*(?:\w+[ ])?(?:error|exception|failed|failure|timeout)[ ]?(?:[:\]>]|"[ ]?:))  # [Fatal error]; {"error":
    | (?i:^\W*(?:an[ ](?:unexpected[ ])?error[ ](?:has[ ])?occurred|something[ ]went[ ]wrong|traceback[ ]\(most))
    | (?i:^[\[<(](?:content[ _])?(?:blocked|filtered|redacted|truncated|skipped|empty)\b)      # [BLOCKED]
    | (?i:^\W*(?:no[ ]response|empty[ ]response|timed[ ]out)\W*$)
    """,
    re.VERBOSE,
)
ERROR_CHARACTERS = 150
"""An error shows within this many characters of a text's start."""


def is_provider_error(text: str) -> bool:
    """Return whether a text tells of a failed call, as opposed to a failed test of the model's answer."""
    return bool(PROVIDER_ERROR.search(text[:ERROR_CHARACTERS]))


def is_error_text(text: str, key: str) -> bool:
    """Return whether a text is an error message that was logged in place of a reply.

    If the answer key is itself an error message, as in a question about code, no text counts as one.
    """
    if text.casefold() == key.casefold() or (key and is_error_text(key, "")):
        return False
    return is_provider_error(text) or bool(ERROR_IN_PLACE_OF_REPLY.search(text[:ERROR_CHARACTERS]))
