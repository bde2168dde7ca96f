"""Finding API keys in text by their format or their value, and leaving ordinary text alone."""

import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphalaw import InputError
from alphalaw.redaction import current_redactor, redact

RANDOM = "q7Zt4Lw9Xc2Vb8Nm5Kd3Hs6Jf1Gp0RyUeAiO"
IN_ENVIRONMENT = "pa55-of-my-service"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", IN_ENVIRONMENT)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{prefix}{RANDOM}" for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "hf_", "ghp_", "gsk_", "Bearer ")),
        f"first line\nsk-{RANDOM}",
        f"?key%3Dsk-{RANDOM}",
        f"AIza{RANDOM[:35]}",
        f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.{RANDOM}",
        f'headers = {{"x-api-key": "{RANDOM}"}}',
        f"MISTRAL_API_KEY={RANDOM}",
        f"postgresql://alice:{RANDOM}@db/main",
        f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n{RANDOM}\nab==\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_key_is_found_by_its_format_in_plain_text_and_in_json(text):
    sentence = f"Use {text}\nAnswer: 12"
    assert RANDOM[:20] not in redact(sentence) + redact(json.dumps(sentence))
    assert redact(sentence).endswith("\nAnswer: 12")
    assert json.loads(redact(json.dumps(sentence))).endswith("\nAnswer: 12")
    assert redact(redact(sentence)) == redact(sentence)


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        *((name, 'my"pass/w0rd\\é', True) for name in ("HF_TOKEN", "X_API_KEY", "PGPASSWORD", "CLIENT_SECRET")),
        ("GATEWAY_KEY", RANDOM, True),
        ("MODEL_KEY", "openai/gpt-4o-mini", False),
        ("EOS_TOKEN", "<|endoftext|>", False),
        ("SSH_AUTH_SOCK", f"/tmp/{RANDOM}", False),
        ("DB_PASSWORD", "postgres", False),
        ("OPENAI_API_KEY", "00000000", False),
        ("OPENAI_API_KEY", "not-needed", False),
    ],
)
def test_a_variable_holds_a_secret_unless_its_value_could_be_an_answer(monkeypatch, name, value, is_secret):
    monkeypatch.setenv(name, value)
    expected = "[key]" if is_secret else value
    assert redact(f"is {value}.") == f"is {expected}."
    assert json.loads(redact(json.dumps([value]))) == [expected]


def test_ordinary_text_is_no_secret():
    text = (
        "A task-specific-fine-tuning-2024-run with sk-learn-compatible-estimators, api_key=os.environ['MY_API_KEY'], "
        "postgresql://user:password@host, the Bearer of-very-bad-news-and-tidings, commit " + "9f3c" * 10
    )
    assert redact(text) == text


@given(st.lists(st.sampled_from([*'"\\\n :@/n', "sk-", "Bearer ", "://", "api_key=", RANDOM, IN_ENVIRONMENT])))
def test_json_stays_valid(parts):
    redacted = json.loads(redact(json.dumps({"text": "".join(parts), "p": 0.25})))
    assert redacted["p"] == 0.25
    assert IN_ENVIRONMENT not in redacted["text"]


def test_our_log_lines_and_errors_hold_no_key_and_no_escape(notices):
    logging.getLogger("alphalaw").warning("%s at 100%%", f"\x1b]0;title\x07 {IN_ENVIRONMENT}")
    assert notices == ["\\x1b]0;title\\x07 [key] at 100%"]
    assert str(InputError(f"cannot use {IN_ENVIRONMENT}")) == "cannot use [key]"


def test_a_key_that_is_a_word_is_taken_out_of_errors_only(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    assert current_redactor().redact_error("postgresql refused 'postgres'") == "postgresql refused '[key]'"
