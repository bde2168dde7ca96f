"""The patterns that mark a final answer, and that tell an option's letter from a word.

`answers.py`, `logprobs.py` and `closing_choice.py` build on them.
"""

import re

from alphalaw.protocol.reading.rules import rule

_TAG_NAME = r"(?i: (?:final[ _-]?)? ans(?:wer)? )"
OPENING_TAG = rule(
    rf"<{_TAG_NAME}> | \[(?:ANS|ANSWER)\]",
    matches=["<answer>", "<ans>", "<Final Answer>", "[ANSWER]"],
    ignores=["</answer>", "<answers>"],
)
CLOSING_TAG = rule(
    rf"</{_TAG_NAME}> | \[/(?:ANS|ANSWER)\]",
    matches=["</answer>", "</final_answer>", "[/ANS]"],
    ignores=["<answer>"],
)

ANSWER_PHRASE = rule(
    r"""\banswer\b [* ]{0,4}
        (?: (?:is|remains)\b (?:\ (?:also|indeed|still|actually|now|therefore|thus))?+
            # These words comment on an answer, and do not give one.
            (?!\ (?:correct|consistent|based|reasonable|rounded|supported|valid|unchanged|the\ same)\b(?!:))
            [* ]{0,3} :?
          | : )
        [*\s]{0,20}""",
    re.IGNORECASE,
    matches=["Answer: 42", "**Answer**: 42", "the answer is 42", "My answer remains B", "The answer is unchanged: B"],
    ignores=["This answer is consistent with the bound.", "The answer is indeed correct.", "I cannot answer that."],
)
ANSWER_HEADING = rule(
    r"^[#* ]{0,8} (?:final\ )?answer [* ]{0,4} (?: \r?\n | [-–=]\ ) [*\s]{0,20}",
    re.IGNORECASE | re.MULTILINE,
    matches=["### Final Answer\n\n42", "Answer - D", "So:\nanswer = 42"],
    ignores=["A short answer\nwill do."],
)
ANSWER_MARKER = rule(
    rf"""  {ANSWER_PHRASE.pattern}
         | {ANSWER_HEADING.pattern}
         | (?=\\boxed\{{)
         | (?:{OPENING_TAG.pattern}) :? \s{{0,20}}""",
    re.IGNORECASE | re.MULTILINE,
    matches=["Answer: 42", "Final answer\n42", r"so $\boxed{42}$", "<answer>42</answer>"],
    ignores=["I make it 42."],
)
"""Anything that announces an answer. The answer begins where the match ends."""

LETTER_IS_MEANT = r"""
    # The letter does not begin a word, as in "Both" or "C-shaped".
    (?! [^\W_] | ['’.-][^\W\d_] )
    # It is neither the article "A" nor the pronoun "I". Few words can follow those as letters.
    (?: (?<![AIai]) | (?!\ +[^\W_]) | (?=\ (?:because|since|as|is|seems|or|and)\b) )
    # It is not rejected, as in "A is wrong".
    (?! \W{0,3}\ is\ (?:wrong|incorrect|not|ruled\ out)\b )
    # It is not the subject of a sentence, unless that sentence calls it right.
    (?! [*_]{0,2}\ (?:is|seem|was|can|could|would|does) (?!s?\ (?:\w+\ ){0,2}(?:correct|right|best|likely|answer)\b) )
    # No second letter is joined to it, as in "A or B".
    (?! \)?,?\ ?(?:or|and|,|/)\ ?(?i:option\ )? (?: \(?[A-Z]\)?(?!\w) | \([a-z]\) | [a-z](?![\w ]) ) )
    # Its sentence does not go on to another letter, as in "C fails, so B".
    (?! [*_]{0,2},?\ (?!because|since|as\ ) [a-z][^.\n]{0,80}\ \(?[A-Z]\)?(?![\w'’]|\ \w) )
"""
"""A part of a pattern. It goes right after a letter, and checks that the letter is given as the answer."""

ANSWER_LETTER = rule(
    rf"(?i:option\ |choice\ )? [(\[*_]{{0,2}} (?P<letter>[A-Za-z]) {LETTER_IS_MEANT}",
    method="match",
    matches=["B", "(c)", "Option B", "*C*", "A because it purrs", "B is correct", "B, a dog"],
    ignores=["Both", "C-shaped", "I do not know", "A is wrong", "B was hasty", "A or B", "C fails, so B"],
)
"""The letter with which a marked answer begins."""
