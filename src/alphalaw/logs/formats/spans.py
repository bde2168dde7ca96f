"""Unpacking the spans that tracing tools export, whichever exporter wrote them.

A *span* is a tracer's record of one operation, such as a call to a model. Its *attributes* have dotted names, such as
`gen_ai.request.model`. Exporters wrap spans in different ways:

- OTLP, which the OpenTelemetry collector writes: {"resourceSpans": [{"scopeSpans": [{"spans": [...]}]}]}, with the
  attributes as a list of {"key": ..., "value": {"stringValue": ...}}.
- The console exporter and Phoenix's API: an object for each span, whose `attributes` are flat or nested.
- Phoenix's data frames: a row for each span, with columns such as `attributes.llm.input_messages`.

This module removes those differences. `traced_calls` then reads the messages from the attributes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from alphalaw.logs.times import read_time
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.rows import FileRow

OTLP_LEVELS = (
    ("resourceSpans", "scopeSpans", "spans"),
    ("resource_spans", "scope_spans", "spans"),
    ("resourceLogs", "scopeLogs", "logRecords"),
    ("resource_logs", "scope_logs", "log_records"),
)
"""The three nested lists that lead to the spans or the events of an OTLP export."""
OTLP_TOP_NAMES = frozenset(levels[0] for levels in OTLP_LEVELS)
SPAN_ID_NAMES = ("spanId", "span_id", "context.span_id")
PARENT_ID_NAMES = ("parentSpanId", "parent_span_id", "parent_id")
START_NAMES = (
    *("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp"),
    *("timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_time_unix_nano", "observed_timestamp"),
)
MODEL_ATTRIBUTES = ("gen_ai.", "llm.", "openinference.")
"""The attributes of a call to a model begin with one of these."""


@dataclass(slots=True)
class Span:
    """One span, or one event that a tracer logged during a span."""

    place: str
    """The file and the row, for messages."""
    id: str
    """The span's id. An event has the id of its span."""
    parent_id: str
    """The id of the span within which this one ran."""
    started_at: datetime | None
    """When the span began, or when the event was logged."""
    attributes: dict[str, Any]
    """The attributes, by their full dotted names."""
    event_name: str
    """The kind of an event, such as `gen_ai.user.message`. It is empty for a span."""
    event_body: Any
    """The content of an event."""


def holds_spans(row: FileRow) -> bool:
    """Return whether a row is a span, or an OTLP export of several."""
    columns = row.cells
    if not OTLP_TOP_NAMES.isdisjoint(columns):
        return True
    if any(name.startswith(("attributes.llm", "attributes.gen_ai", "llm.input_messages")) for name in columns):
        return True
    has_span_id = bool(_span_id(columns))
    if has_span_id and "attributes" in columns:
        return True
    names = columns if has_span_id else _read_attributes(columns.get("attributes"))
    return any(name.startswith(MODEL_ATTRIBUTES) for name in names)


def read_spans(row: FileRow) -> Iterator[Span]:
    """Yield the spans and the events in a row."""
    if OTLP_TOP_NAMES.isdisjoint(row.cells):
        yield _read_span(row.place, row.cells)
        return
    for resources, scopes, spans in OTLP_LEVELS:
        for resource in objects_in(row.cells.get(resources)):
            for scope in objects_in(resource.get(scopes)):
                for span in objects_in(scope.get(spans)):
                    yield _read_span(row.place, span)


def objects_in(value: Any) -> list[dict[str, Any]]:
    """Return the objects in a list, which may be given as JSON text. Anything but a list has none."""
    items = unpack_cell(value)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn {"llm": {"model_name": "m"}} into {"llm.model_name": "m"}. Blanks are dropped, and lists stay whole."""
    flat = {}
    for name, value in nested.items():
        if isinstance(value, dict):
            flat.update(flatten(value, f"{prefix}{name}."))
        elif value is not None and value != "":
            flat[prefix + name] = value
    return flat


def first_text(values: dict[str, Any], names: tuple[str, ...]) -> str:
    """Return the text under the first of these names that has any."""
    for name in names:
        if values.get(name):
            return as_text(values[name])
    return ""


def _read_span(place: str, span: dict[str, Any]) -> Span:
    if "attributes" in span:
        attributes = _read_attributes(span["attributes"])
    else:
        attributes = flatten({name.removeprefix("attributes."): value for name, value in span.items()})
    # Some instrumentations put the messages in the attributes of an event within the span.
    for event in objects_in(span.get("events")):
        attributes = _read_attributes(event.get("attributes")) | attributes
    return Span(
        place=place,
        id=_span_id(span),
        parent_id=first_text(span, PARENT_ID_NAMES),
        started_at=read_time(first_text(span, START_NAMES)),
        attributes=attributes,
        event_name=first_text(span, ("eventName", "event_name")) or as_text(attributes.get("event.name")),
        event_body=_from_otlp(span.get("body")),
    )


def _span_id(span: dict[str, Any]) -> str:
    context = unpack_cell(span.get("context"))
    return first_text(context if isinstance(context, dict) else span, SPAN_ID_NAMES)


def _read_attributes(attributes: Any) -> dict[str, Any]:
    attributes = unpack_cell(attributes)
    return flatten(attributes if isinstance(attributes, dict) else _from_otlp_pairs(attributes))


def _from_otlp_pairs(pairs: Any) -> dict[str, Any]:
    return {as_text(pair.get("key")): _from_otlp(pair.get("value")) for pair in objects_in(pairs)}


def _from_otlp(value: Any) -> Any:
    """Take a value out of OTLP's wrapper, which names its type: {"stringValue": "hi"} gives "hi"."""
    if not isinstance(value, dict) or len(value) != 1:
        return value or None
    ((kind, inner),) = value.items()
    if kind in ("arrayValue", "array_value") and isinstance(inner, dict):
        return [_from_otlp(item) for item in objects_in(inner.get("values"))]
    if kind in ("kvlistValue", "kvlist_value") and isinstance(inner, dict):
        return _from_otlp_pairs(inner.get("values"))
    return inner if kind.endswith(("Value", "_value")) else value
