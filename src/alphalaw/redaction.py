"""Finding keys, tokens and passwords in text, and replacing them. This is the only code that does so.

A secret is found in one of two ways:

- By its value, if an environment variable holds it. It becomes `[key]`.
- By its format, such as that of a GitHub token. It becomes a label such as `[key-qhzmwa]`. Equal secrets get equal
  labels, so that answers which were equal stay equal, and others stay different.

Text is redacted as it comes in (a verdict, a reply, an error, a log), and again as it goes out (the tables, a bundle,
the terminal). Problems and templates are redacted only as they go out, because a call's key is made from them.

Here a key is an API key, and never an answer key. A call's key is the hash of its request.
"""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from hashlib import sha256
from string import ascii_lowercase
from typing import Any
from urllib.parse import quote, unquote

PLACEHOLDER = "[key]"
SHORTEST_SECRET = 8
"""A shorter value is not redacted, because it would match too much ordinary text."""
LABEL_LETTERS = 6
"""The number of letters in a label such as `[key-qhzmwa]`."""
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

SECRET_VARIABLE = re.compile(r"(API_?KEY|(ACCESS|SECRET|PRIVATE)_KEY|SECRET|PASSWORD|PASSWD|AUTH_STRING)(_\d+)?$")
"""The name of a variable that always holds a secret, such as OPENAI_API_KEY or DB_PASSWORD_2."""
TOKEN_VARIABLE = re.compile(r"TOKEN(_\d+)?$")
"""A name such as HF_TOKEN. It holds a secret unless it is also a `MARKER_VARIABLE`."""
MARKER_VARIABLE = re.compile(r"(^|_)(BOS|EOS|PAD|UNK|SEP|MASK|START|STOP|END|THINK|ANSWER|SPECIAL)_TOKEN$")
"""A token that a model writes, as in EOS_TOKEN=<|endoftext|>."""
POSSIBLE_SECRET_VARIABLE = re.compile(r"(^|_)(KEYS?|TOKENS?|SECRETS?|PASS|PAT|AUTH|AUTHORIZATION|CREDENTIALS?)(_|$)")
"""Such a name may also hold a setting, as MODEL_KEY=gpt-5.2 does, so its value must look random."""
RANDOM_TEXT = re.compile(r"[A-Za-z0-9+]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
"""A long run of letters or digits, or a UUID."""
ORDINARY_TEXT = re.compile(r"[\d.]+|[A-Za-z]{,20}|not[-_]needed|lm-studio")
"""A number or a word, such as the dummy API key that a local server is often given.

An answer may hold the same text.
"""

URL_PASSWORD = re.compile(r"""://[^\s/:@"'\\]*:(?P<secret>[^\s/@"'\\{}<>\[\]]{8,})@""")
"""The password in an address such as postgresql://user:PASSWORD@host."""
# Each pattern starts with plain text, which Python searches for far faster than it tries alternatives.
KEY_FORMATS = [
    re.compile(
        r"""
        sk-                             # OpenAI, Anthropic, DeepSeek and OpenRouter
        (?:
            (?<![A-Za-z0-9]sk-)         # It starts a word,
            | (?<=\\[nrt]sk-)           # or follows an escape such as \n,
            | (?<=%[0-9A-F]{2}sk-)      # an escape in a URL such as %20,
            | (?<=\dmsk-)               # or a terminal's colour code.
        )
        [A-Za-z0-9_-]{20,}
        """,
        re.VERBOSE,
    ),
    re.compile(r"sk_(?:live|test)_[A-Za-z0-9]{20,}"),  # Stripe
    re.compile(r"hf_[A-Za-z0-9]{30,}"),  # Hugging Face
    re.compile(r"g(?:h[pousr]_|ithub_pat_|lpat-|sk_)[A-Za-z0-9_-]{20,}"),  # GitHub, GitLab and Groq
    re.compile(r"x(?:ai-[A-Za-z0-9]{40,}|ox[abprs]-[A-Za-z0-9-]{20,})"),  # xAI and Slack
    re.compile(r"pplx-[A-Za-z0-9]{40,}"),  # Perplexity
    re.compile(r"A(?:Iza[A-Za-z0-9_-]{35}|[KS]IA[A-Z2-7]{16})(?![A-Za-z0-9])"),  # Google and AWS
    re.compile(r"eyJ[A-Za-z0-9_-]{10,}+\.eyJ[A-Za-z0-9_-]{10,}+\.[A-Za-z0-9_-]{10,}"),  # A JSON web token
    re.compile(r"Bearer (?P<secret>(?=[\w.~+/-]*\d)[\w.~+/-]{20,}=*)", re.ASCII),
    # As in api_key="0a1b...", "x-api-key": "0a1b..." and OPENAI_API_KEY=0a1b...
    re.compile(r"""api[-_]?[kK]ey[\\"']*\ ?[:=]\ ?[\\"']*(?P<secret>(?=[\w-]*\d)[\w-]{20,})""", re.ASCII),
    re.compile(r"""API_KEY[\\"']*\ ?[:=]\ ?[\\"']*(?P<secret>(?=[\w-]*\d)[\w-]{20,})""", re.ASCII),
    URL_PASSWORD,
    re.compile(
        r"""
        -----BEGIN\ [A-Z ]*PRIVATE\ KEY-----
        (?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{16,})+  # Lines of base64, whose ends may be escaped
        (?:(?:\s|\\+[nr]|[A-Za-z0-9+/=]){,24}-----END\ [A-Z ]*PRIVATE\ KEY-----)?
        """,
        re.VERBOSE,
    ),
]
JOINED_WORDS = re.compile(r"[a-z]{1,15}(?:[-_][a-z]{1,15})*")
"""What only looks like a key, such as sk-learn-compatible-estimators, or the password in user:password@host."""

_named_variables: set[str] = set()
"""The environment variables that have been passed to `treat_as_secret`."""


def treat_as_secret(variables: Iterable[str]) -> None:
    """Note environment variables that a study takes a key from. Their values are secrets, whatever their names."""
    _named_variables.update(variables)


class Redactor:
    """Replaces the given secrets, and any text in the format of a key. `current_redactor` gives the one to use."""

    def __init__(self, secrets: Iterable[str]) -> None:
        forms: set[str] = set()
        for secret in secrets:
            forms |= _escaped_forms(secret)
        # The longest go first, in case one secret is part of another.
        self._secrets = sorted(forms, key=len, reverse=True)
        # A secret that is an ordinary word or number could be mistaken for an answer. Only `redact_error` replaces it.
        self._unmistakable_secrets = [secret for secret in self._secrets if not ORDINARY_TEXT.fullmatch(secret)]

    def redact(self, text: str, *, task_text: str = "") -> str:
        """Return the text without secrets. JSON stays valid.

        Args:
            text: Any text.
            task_text: The problem that the text is about. Text in a key's format stays if the problem has it too.
        """
        text = self.redact_known(text)
        for key_format in KEY_FORMATS:
            text = key_format.sub(partial(_label_secret, task_text=task_text), text)
        return text

    def redact_known(self, text: str, *, prompt: str = "") -> str:
        """Replace only the environment's secrets, as in a model's reply, where a made-up key may be the answer.

        A secret that the model was shown in `prompt` stays, since it may be the answer too.
        """
        for secret in self._unmistakable_secrets:
            if secret in text and secret not in prompt:
                text = text.replace(secret, PLACEHOLDER)
        return text

    def redact_error(self, text: str) -> str:
        """Redact as `redact` does, and also replace a secret that is a plain word or number.

        Use it only for text that holds no answer, since an answer may be that same word or number.
        """
        text = self.redact(text)
        for secret in self._secrets:
            if secret in text:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", PLACEHOLDER, text)
        return text

    def finds_secret(self, text: str) -> bool:
        """Return whether `redact` would change the text."""
        return self.redact(text) != text


def current_redactor() -> Redactor:
    """Return a redactor for the environment as it is now.

    Reading the environment is slow, so use one redactor for many texts.
    """
    return _redactor_for(tuple(os.environ.items()), frozenset(_named_variables))


def redact(text: str) -> str:
    """Return the text without secrets."""
    return current_redactor().redact(text)


def quote_for_error(value: object, most_characters: int = 80) -> str:
    """Return the start of a value's repr for an error message.

    It is redacted before it is shortened, because half of an API key would no longer be recognised.
    """
    return current_redactor().redact_error(repr(value))[:most_characters]


def escape_control_characters(text: str) -> str:
    r"""Replace control characters with escapes such as \x1b, so that they cannot act on a terminal."""
    return CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def clean_log_record(record: logging.LogRecord) -> bool:
    """Take secrets and control characters out of a log message. As a logging filter, it lets every record pass."""
    record.msg = escape_control_characters(redact(record.getMessage()))
    record.args = ()
    return True


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of a text, list or dict in which `change` has been applied to every text.

    A dict's keys are not changed.
    """
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {name: map_texts(inner, change) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [map_texts(inner, change) for inner in value]
    return value


def looks_random(text: str) -> bool:
    """Return whether the text holds a UUID, or a long run that mixes letters and digits."""
    return any(not run.isalpha() and not run.isdigit() for run in RANDOM_TEXT.findall(text))


@lru_cache(maxsize=1)
def _redactor_for(environment: tuple[tuple[str, str], ...], named_variables: frozenset[str]) -> Redactor:
    secrets = _secrets_in(dict(environment), named_variables)
    return Redactor(secret for secret in secrets if len(secret) >= SHORTEST_SECRET)


def _secrets_in(environment: Mapping[str, str], named_variables: frozenset[str]) -> Iterator[str]:
    """Yield the value of each variable that holds a secret, and the password in any address."""
    for name, padded_value in environment.items():
        value = padded_value.strip()
        if name in named_variables or _is_secret(name.upper(), value):
            yield value
            # A server may echo a header's token without the scheme before it, such as Bearer.
            yield value.rpartition(" ")[2]
        for url in URL_PASSWORD.finditer(value):
            yield url["secret"]
            yield unquote(url["secret"])


def _is_secret(name: str, value: str) -> bool:
    """Return whether an environment variable holds a secret, judging by its name and its value."""
    if SECRET_VARIABLE.search(name):
        return True
    if TOKEN_VARIABLE.search(name):
        return not MARKER_VARIABLE.search(name)
    is_path = value.startswith(("/", "~", "."))
    return bool(POSSIBLE_SECRET_VARIABLE.search(name)) and not is_path and looks_random(value)


def _escaped_forms(secret: str) -> set[str]:
    """Return a secret as it is, and as JSON, Python's repr and a URL write it."""
    # Each [1:-1] takes off the surrounding quotes. JSON that is stored inside JSON is escaped twice.
    in_json = json.dumps(secret)[1:-1]
    in_url = quote(secret, safe="", errors="replace")
    return {secret, in_json, json.dumps(in_json)[1:-1], repr(secret)[1:-1], in_url}


def _label_secret(match: re.Match[str], task_text: str) -> str:
    """Return a match of one of the `KEY_FORMATS` with its secret replaced by a label.

    Ordinary words, and text that is also in `task_text`, stay as they are.
    """
    secret = match.groupdict().get("secret") or match[0]
    if JOINED_WORDS.fullmatch(secret) or secret in task_text:
        return match[0]
    # The label has no digits, which could be read as a reply's answer.
    hashed = sha256(secret.encode(errors="replace")).digest()
    letters = "".join(ascii_lowercase[byte % len(ascii_lowercase)] for byte in hashed[:LABEL_LETTERS])
    return match[0].replace(secret, f"[key-{letters}]")
