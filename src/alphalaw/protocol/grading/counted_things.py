"""Whether two numbers count different things, as "5 apples" and "5 oranges" do.

`units.py` asks this where neither number has a unit of measure. There is no dictionary behind it. Two counts differ
only if each plainly names a thing, neither name appears in the other text, and neither is a general word.
"""

from alphalaw.protocol.reading.rules import rule

GENERAL_NOUNS = {
    # Anything that is counted.
    *("piece", "item", "thing", "unit", "object", "one", "time", "total", "number", "copy", "type", "kind"),
    # What a problem in combinatorics counts.
    *("way", "order", "ordering", "arrangement", "permutation", "combination", "selection", "possibility"),
    *("option", "choice", "outcome", "case", "solution", "value"),
    # Whole classes of things.
    *("person", "individual", "member", "child", "animal", "pet", "fruit", "vegetable", "plant", "flower"),
    *("vehicle", "coin", "shape", "product"),
}
"""Nouns that a right answer may use in place of the key's, as in "5 animals" for "5 cats"."""
SAME_NOUNS = {"pupil": "student", "kid": "child", "employee": "worker", "bike": "bicycle"}
IRREGULAR_PLURALS = {
    "people": "person",
    "children": "child",
    "men": "man",
    "women": "woman",
    "mice": "mouse",
    "geese": "goose",
    "teeth": "tooth",
    "vertices": "vertex",
    "sheep": "sheep",
    "fish": "fish",
    "deer": "deer",
}
PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))
"""Each ending of a regular plural, with the ending that its singular may have."""

WORD = rule(r"[a-z]+", matches=["apples"], ignores=["5"])
END_OF_NOUN_PHRASE = rule(
    r"""\b(?: in|of|on|at|to|for|from|with|by|per|as|and|or|that|which|who|a|an|the|each|all
            | is|are|was|were|has|have|does|remains?|equals|gives|makes|works|fits|seems
            | left|more|fewer|less|only|altogether|overall|apiece|always|perhaps|afterwards )\b""",
    matches=["apples in all", "is the answer"],
    ignores=["red apples"],
)
REGULAR_PLURAL = rule(
    r"[a-z]{2,}[^siu]s", method="fullmatch", matches=["cats", "boxes"], ignores=["plus", "glass", "its"]
)
NOT_A_NOUN = rule(r"(?:ly|ing|ed)$", matches=["exactly", "remaining", "needed"], ignores=["apple"])


def count_different_things(first_words: str, second_words: str, *, is_one: bool) -> bool:
    """Return whether the words after two numbers name different things.

    Args:
        first_words: What follows one number, such as "red apples in all".
        second_words: What follows the other.
        is_one: Whether the number is 1, so that its noun is in the singular.
    """
    first_words = first_words.lower()
    second_words = second_words.lower()
    first_nouns = _find_nouns(first_words, is_one=is_one)
    second_nouns = _find_nouns(second_words, is_one=is_one)
    if not first_nouns or not second_nouns or (first_nouns | second_nouns) & GENERAL_NOUNS:
        return False
    # "5 slices of pizza" and "5 pizza slices" name the same thing.
    first_forms = _singular_forms(WORD.findall(first_words))
    second_forms = _singular_forms(WORD.findall(second_words))
    return first_nouns.isdisjoint(second_forms) and second_nouns.isdisjoint(first_forms)


def _find_nouns(words: str, *, is_one: bool) -> set[str]:
    """Return the singular forms of the noun that a number counts, or nothing if its words hold no clear noun."""
    phrase = WORD.findall(END_OF_NOUN_PHRASE.split(words)[0])
    if is_one:
        nouns = [word for word in phrase if not NOT_A_NOUN.search(word)][-1:]
    else:
        nouns = [word for word in phrase if word in IRREGULAR_PLURALS or REGULAR_PLURAL.fullmatch(word)]
    return _singular_forms(nouns)


def _singular_forms(words: list[str]) -> set[str]:
    """Return every form that the words may have in the singular. Both "boxe" and "box" are among those of "boxes"."""
    forms = set()
    for word in words:
        forms.add(IRREGULAR_PLURALS.get(word, word))
        for plural_ending, singular_ending in PLURAL_ENDINGS:
            if word.endswith(plural_ending):
                forms.add(word.removesuffix(plural_ending) + singular_ending)
    return {SAME_NOUNS.get(form, form) for form in forms}
