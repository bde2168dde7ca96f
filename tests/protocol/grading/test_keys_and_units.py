"""Keys are normalised as answers are, and units and counted things must agree."""

import subprocess
import sys

import pytest

from alphalaw.datasets.answer_keys import options_with_text
from alphalaw.datasets.problem import Problem
from alphalaw.protocol.grading.comparison import are_same, distance_from_key
from alphalaw.protocol.grading.merging import grade_answers
from alphalaw.protocol.reading.answers import read_option
from alphalaw.protocol.replies import Choice

WIDE_PARIS = "".join(chr(ord(letter) + 0xFEE0) for letter in "Paris")


def passes(answer, key):
    return distance_from_key(answer, key, "plain") is not None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *(("Paris", key) for key in ("Paris.", WIDE_PARIS, '"Paris".', "“Paris”", "**Paris**", "Paris!", "Paris。")),
        *(("Paris", key) for key in ("\ufeffParis", " paris\n", "\\text{Paris}", "`Paris`")),
        ("Côte d'Ivoire", "Co\u0302te d’Ivoire"),
        ("New York", "New\u00a0York"),
        ("42", "\uff14\uff12"),
        ("42", "$42$."),
        ("Paris", "The answer is Paris."),
        ("x^2 + 1", "$1 + x^2$."),
        ("5 kg", "5000 g"),
        ("5kg", "5000g"),
        ("5 kg", "5000grams"),
        ("500 g", "\\frac{1}{2}kg"),
        ("5 kg", "5 Kg"),
        ("5 kg", "5 kilos"),
        ("5 kg", "5,000 grams of flour"),
        ("5 kg", "the mass is 5000 g in all"),
        ("5 kg", "5000\\,\\text{g}"),
        ("5 kg", "5"),
        ("5 kg", "5 kg (5000 g)"),
        ("1.5 hours", "1 h 30 min"),
        ("70 inches", "5 feet, 10 inches"),
        ("1.5 hours", "90 mins"),
        ("36 km/h", "10 metres per second"),
        ("9.8 m/s^2", "980 cm s⁻²"),
        ("2 m²", "20000 square centimeters"),
        ("3 J", "3 kg m^2/s^2"),
        ("4.2 kJ/(kg K)", "4200 J/(kg·K)"),
        ("2 kΩ", "2000 \\Omega"),
        ("3 µm", "0.003 mm"),
        ("2 ft", "24 in"),
        ("[3, 9] mA", "[0.003 A, 0.009 A]"),
        ("100 °C", "212 degrees Fahrenheit"),
        ("0^\\circ C", "273.15 K"),
        ("20 °C", "20 degrees"),
        ("68 °F", "68 F"),
        ("90°", "90 degrees"),
        ("50%", "0.5"),
        ("50%", "50"),
        ("50\\%", "50 percent"),
        ("$5", "5"),
        ("$5", "500 cents"),
        ("$18", "18 dollars per day"),
        ("£5", "5 pounds"),
        ("5 €", "5 euros"),
        ("5 apples", "5"),
        ("5 apples", "5 red apples"),
        ("5 cats", "5 animals"),
        ("5 apples", "5 in total"),
        ("5 apples", "5 remaining"),
        ("5 apples", "she has 5 apples left"),
        ("1 apple", "1 exactly"),
        ("5 students", "5 pupils"),
        ("5 loaves of bread", "5 loaves"),
        ("5 slices of pizza", "5 pizza slices"),
        ("5 arrangements", "there are 5 ways to do it"),
        ("$5", "5 dollars"),
        ("$5", "5 bucks"),
        ("3 days", "3 working days"),
        ("5 PM", "5 pm"),
    ],
)
def test_equal_answers_pass_whichever_is_the_key(one, other):
    assert passes(one, other)
    assert passes(other, one)
    assert are_same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("10²", "102"),
        ("5!", "5"),
        (".5", "5"),
        ("C++", "C"),
        ("5 kg", "5 g"),
        ("5kg", "5g"),
        ("5 kg", "it weighs 5 g in all"),
        ("5 kg", "5 m"),
        ("5 kgs", "5 g"),
        ("3 dB/m", "3 W"),
        ("5 kg", "5000"),
        ("5 kg", "5001 g"),
        ("5 kg", "5 apples"),
        ("5 apples", "5 oranges"),
        ("5 red apples", "5 red oranges"),
        ("5 apples", "she has 5 oranges left"),
        ("1 apple", "1 orange"),
        ("5 men", "5 women"),
        ("5 m", "5 m/s"),
        ("5 m^2", "5 m^3"),
        ("5 mW", "5 MW"),
        ("5 hours", "5 minutes"),
        ("2 h", "121 min"),
        ("20 °C", "20 °F"),
        ("20 °C", "20 K"),
        ("50%", "0.5%"),
        ("50%", "5"),
        ("$5", "€5"),
        ("$5", "5 cents"),
        ("5 am", "5 pm"),
        ("300 BC", "300 AD"),
        ("[3, 9] mA", "[3, 9] A"),
    ],
)
def test_different_answers_fail_whichever_is_the_key(one, other):
    assert not passes(one, other)
    assert not passes(other, one)
    assert not are_same(one, other)


def test_a_conversion_between_systems_may_be_rounded():
    assert passes("27.8 m/s", "100 km/h")
    assert passes("11.02 lb", "5 kg")
    assert not passes("27.7 m/s", "100 km/h")
    assert not passes("30 m/s", "100 km/h")


@pytest.mark.parametrize("key", ["5 kg", ""])
def test_a_bare_number_does_not_join_two_units(key):
    graded = grade_answers(Problem("p", "How heavy?", key), ["5", "5", "5 kg", "5 g"])
    assert graded["5 kg"].candidate == "5"
    assert (graded["5 g"].candidate, graded["5 g"].distance) == ("5 g", None)


def test_options_are_matched_once_normalised():
    assert options_with_text("Paris.", ["Lyon", "Paris"]) == ["Paris"]
    assert read_option(Choice("Answer: Paris", "stop", {}), ["Lyon", WIDE_PARIS]) == 1


def test_pint_is_loaded_only_where_two_units_differ():
    script = """
import sys
from alphalaw.protocol.grading.comparison import distance_from_key
for answer, key in [("5 kg", "5"), ("5.0 kg", "5 kg"), ("Paris", "Paris.")]:
    assert distance_from_key(answer, key, "plain") == 0
assert "pint" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
