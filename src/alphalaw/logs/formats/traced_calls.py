"""Reading the calls to a model from a trace: the export of a tracing tool.

Each tool has its own names for a call's prompt and reply:

- OpenTelemetry: the attributes `gen_ai.input.messages` and `gen_ai.output.messages`, or else an event for each message.
- OpenInference (Phoenix): numbered attributes such as `llm.input_messages.0.message.role`.
- OpenLLMetry: numbered attributes such as `gen_ai.prompt.0.role`.
- Langfuse: the `input` and `output` of an observation whose type is GENERATION.

`spans` unpacks the exports for this module, and `call_chains` joins its calls into conversations. A *span* is a
tracer's record of one operation, such as a call. An *observation* is Langfuse's word for the same thing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from alphalaw.errors import InputError
from alphalaw.logs.conversation import Message
from alphalaw.logs.formats.messages import read_messages, read_output, with_system_prompt
from alphalaw.logs.formats.spans import (
    MODEL_ATTRIBUTES,
    Span,
    first_text,
    flatten,
    holds_spans,
    objects_in,
    read_spans,
)
from alphalaw.logs.times import read_time
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.columns import plain_keys
from alphalaw.tabular.rows import FileRow

SAMPLED_ROWS = 20
SESSION_ATTRIBUTES = ("gen_ai.conversation.id", "session.id", "langfuse.session.id")
CHAT_OPERATIONS = ("chat", "text_completion", "generate_content")
"""OpenTelemetry's names for one call. The span of a whole agent, `invoke_agent`, repeats the messages of its calls."""
ROLE_OF_EVENT = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
REPLY_EVENT = "gen_ai.choice"
TRACERS_ATTRIBUTES = (*MODEL_ATTRIBUTES, "input.", "output.", "server.", "session.", "context.")
"""An attribute that begins with none of these was added by the user's program, and may hold the answer key."""
NO_MESSAGES_IN_TRACE = (
    "is a trace, but none of its spans holds a prompt and a reply. Have the tracer record them: for OpenTelemetry, set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and export its logs as well as its spans."
)
"""What to tell the user after the file's name."""

LANGFUSE_COLUMNS = frozenset({"input", "observations", "data"})

LANGFUSE_SESSION = ("sessionid", "session_id")
LANGFUSE_START = ("starttime", "start_time")
"""Langfuse's names are compared as plain names, in lower case, since its exports differ in their style."""


@dataclass(slots=True)
class TracedCall:
    """One request to a model and its reply, as a log recorded them."""

    place: str
    """The file and the row, for messages."""
    prompt: list[Message]
    """All that was sent, which is usually the whole conversation so far."""
    reply: list[Message]
    """What came back. It is empty if the call failed."""
    model: str = ""
    """The model that was asked for."""
    session: str = ""
    """The id that the calls of one conversation share, if the log has one."""
    started_at: datetime | None = None
    """When the request was sent."""
    id: str = ""
    """The id of the call's span."""
    parent_id: str = ""
    """The id of the span within which the call ran."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """What the user's program attached to the call."""


def is_trace(rows: Sequence[FileRow]) -> bool:
    """Return whether a file's rows are the export of a tracing tool."""
    for row in rows[:SAMPLED_ROWS]:
        if holds_spans(row) or _langfuse_observations(row.cells) or any(map(holds_spans, _rows_of_page(row))):
            return True
    return False


class TraceReader:
    """Reads the calls in the rows of a trace. The events of one call may be spread over several rows."""

    def __init__(self) -> None:
        self._prompt_by_span: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def read_calls(self, row: FileRow) -> Iterator[TracedCall]:
        """Yield the calls that a row completes. Other spans, such as a tool's or a database's, are passed over.

        Raises:
            InputError: If a call's prompt is not a list of messages.
        """
        try:
            may_be_langfuse = not LANGFUSE_COLUMNS.isdisjoint(row.names)
            observations = _langfuse_observations(row.cells) if may_be_langfuse else []
            if observations:
                yield from _read_generations(row.place, observations)
                return
            for span_row in _rows_of_page(row) or [row]:
                for span in read_spans(span_row):
                    call = self._read_span(span)
                    if call:
                        yield call
        except ValueError as error:
            raise InputError(
                f"{row.place}: the prompt of a call {error}. If the tracer cut it short, raise its limit on the length "
                "of an attribute."
            ) from None

    def _read_span(self, span: Span) -> TracedCall | None:
        if span.event_name in ROLE_OF_EVENT:
            self._prompt_by_span[span.id].append(_item_of_event(span))
            return None
        if span.event_name != REPLY_EVENT:
            return _read_attributes(span)
        # A call that asked for several replies has an event for each. Only the first reply is kept.
        prompt = self._prompt_by_span.pop(span.id, None)
        if prompt is None:
            return None
        choice = unpack_cell(span.event_body)
        return _build_call(span, read_messages(prompt), read_output({"choices": [choice]}))


def _rows_of_page(row: FileRow) -> list[FileRow]:
    """Return the rows in a page of an API's results, {"data": [...]}. Any other row gives none."""
    return [FileRow(row.place, item, {}) for item in objects_in(row.cells.get("data"))]


def _item_of_event(event: Span) -> dict[str, Any]:
    body = unpack_cell(event.event_body)
    if not isinstance(body, dict):
        body = {"content": body}
    return {"role": ROLE_OF_EVENT[event.event_name], "tool_call_id": body.get("id")} | body


def _read_attributes(span: Span) -> TracedCall | None:
    """Return the call in a span's attributes, or None if the span is not a call or holds no messages."""
    attributes = span.attributes
    if attributes.get("gen_ai.operation.name", "chat") not in CHAT_OPERATIONS:
        return None
    if attributes.get("openinference.span.kind", "LLM") != "LLM":
        return None
    if "gen_ai.input.messages" in attributes:
        prompt = read_messages(unpack_cell(attributes["gen_ai.input.messages"]))
        prompt = with_system_prompt(prompt, attributes.get("gen_ai.system_instructions"))
        choices = objects_in(attributes.get("gen_ai.output.messages"))
        return _build_call(span, prompt, read_output(choices[:1]))
    for prompt_name, reply_name in (
        ("llm.input_messages", "llm.output_messages"),
        ("gen_ai.prompt", "gen_ai.completion"),
    ):
        prompt_items = [_as_openai_item(message) for message in _numbered_objects(attributes, prompt_name)]
        if prompt_items:
            reply_items = [_as_openai_item(message) for message in _numbered_objects(attributes, reply_name)]
            return _build_call(span, read_messages(prompt_items), read_output(_first_choice(reply_items)))
    return None


def _first_choice(reply_items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a reply's items up to the first that has words. Any before it are thinking or tool calls."""
    for place, item in enumerate(reply_items):
        if isinstance(item["content"], str):
            return reply_items[: place + 1]
    return reply_items


def _numbered_objects(attributes: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """Return the list that is spread over numbered attributes: {"a.0.x": 1, "a.1.x": 2} gives [{"x": 1}, {"x": 2}].

    Phoenix exports such a list whole, under the name itself.
    """
    if name in attributes:
        return [flatten(item) for item in objects_in(attributes[name])]
    prefix = f"{name}."
    by_number: dict[int, dict[str, Any]] = defaultdict(dict)
    for full_name, value in attributes.items():
        if full_name.startswith(prefix):
            number, _, inner_name = full_name.removeprefix(prefix).partition(".")
            if number.isdecimal():
                by_number[int(number)][inner_name] = value
    return [by_number[number] for number in sorted(by_number)]


def _as_openai_item(attributes: dict[str, Any]) -> dict[str, Any]:
    """Turn the attributes of one message, such as `message.role` and `message.content`, into OpenAI's shape."""
    item = {name.removeprefix("message."): value for name, value in attributes.items()}
    if item.keys() == {"role", "content"}:
        return item
    if "content" not in item:
        item["content"] = [
            {"type": part.get("message_content.type", "text"), "text": part.get("message_content.text")}
            for part in _numbered_objects(item, "contents")
        ]
    item["tool_calls"] = [
        {name.rpartition(".")[2]: value for name, value in call.items()}
        for call in _numbered_objects(item, "tool_calls")
    ]
    return item


def _build_call(span: Span, prompt: list[Message], reply: list[Message]) -> TracedCall:
    attributes = span.attributes
    parameters = unpack_cell(attributes.get("llm.invocation_parameters"))
    requested_model = as_text(parameters.get("model")) if isinstance(parameters, dict) else ""
    return TracedCall(
        span.place,
        prompt,
        reply,
        model=requested_model
        or first_text(attributes, ("gen_ai.request.model", "gen_ai.response.model", "llm.model_name")),
        session=first_text(attributes, SESSION_ATTRIBUTES),
        started_at=span.started_at,
        id=span.id,
        parent_id=span.parent_id,
        metadata={name: value for name, value in attributes.items() if not name.startswith(TRACERS_ATTRIBUTES)},
    )


def _langfuse_observations(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the observations in a row of a Langfuse export: the row itself, a trace's, or those of an API's page."""
    record = plain_keys(record)
    if "type" in record and ("traceid" in record or "trace_id" in record) and first_text(record, LANGFUSE_START):
        return [record] if "input" in record else []
    session = first_text(record, LANGFUSE_SESSION)
    observations = []
    for inner in objects_in(record.get("observations") or record.get("data")):
        for observation in _langfuse_observations(inner):
            observations.append(observation | {"sessionid": session} if session else observation)
    return observations


def _read_generations(place: str, observations: list[dict[str, Any]]) -> Iterator[TracedCall]:
    for observation in observations:
        if as_text(observation["type"]).upper() != "GENERATION" or not observation["input"]:
            continue
        output = observation.get("output")
        yield TracedCall(
            place,
            _read_request(observation["input"]),
            read_output(output) if output else [],
            model=first_text(observation, ("model", "providedmodelname", "provided_model_name")),
            session=first_text(observation, LANGFUSE_SESSION),
            started_at=read_time(first_text(observation, LANGFUSE_START)),
            id=as_text(observation.get("id")),
            parent_id=first_text(observation, ("parentobservationid", "parent_observation_id")),
            metadata={"metadata": observation["metadata"]} if observation.get("metadata") else {},
        )


def _read_request(logged_input: Any) -> list[Message]:
    """Read Langfuse's `input`, which is a list of messages, a whole request, or the text of a single prompt."""
    request = unpack_cell(logged_input)
    if isinstance(request, list):
        return read_messages(request)
    if isinstance(request, dict) and "messages" in request:
        return with_system_prompt(read_messages(request["messages"]), request.get("system"))
    return [Message("user", as_text(logged_input))]
