"""Regular expressions that carry their own examples.

Each pattern with which replies are read is declared through `rule`, beside texts that it must match and texts that it
must ignore. `tests/protocol/reading/test_rules.py` runs every rule on its examples. To change a rule, first add the
text that it gets wrong to its examples.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

MatchMethod = Literal["search", "match", "fullmatch"]


@dataclass(frozen=True)
class Examples:
    """The texts that show what one rule is for."""

    matches: Sequence[str]
    """Texts that the rule must match."""
    ignores: Sequence[str]
    """Similar texts that it must not match."""
    method: MatchMethod
    """The method of `re.Pattern` with which the rule is applied."""


EXAMPLES: dict[re.Pattern[str], Examples] = {}
"""The examples of every rule that has been declared."""


def rule(
    pattern: str,
    flags: re.RegexFlag = re.NOFLAG,
    *,
    matches: Sequence[str],
    ignores: Sequence[str],
    method: MatchMethod = "search",
) -> re.Pattern[str]:
    """Compile a pattern, and record its examples for the tests.

    Args:
        pattern: A regular expression. It is compiled with `re.VERBOSE`, so a literal space needs a backslash.
        flags: Further flags, such as `re.IGNORECASE`.
        matches: Texts that the rule must match.
        ignores: Similar texts that it must not match.
        method: The method of `re.Pattern` with which the rule is applied.
    """
    compiled = re.compile(pattern, flags | re.VERBOSE)
    EXAMPLES[compiled] = Examples(matches, ignores, method)
    return compiled
