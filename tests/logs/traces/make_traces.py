"""Write this folder's files: three made-up conversations, as the real tracing libraries record them.

The libraries are not dependencies of alphalaw, so they get an environment of their own:

    python -m venv tracers
    tracers/bin/pip install openai opentelemetry-sdk opentelemetry-exporter-otlp-proto-common
    tracers/bin/pip install opentelemetry-instrumentation-openai-v2 openinference-instrumentation-openai inspect-scout
    tracers/bin/pip install httpx opentelemetry-util-genai==0.4b0  # what openai-v2 2.4b0 needs
    .venv/bin/python tests/logs/traces/make_traces.py tracers/bin/python

That starts the simulated server, and runs this script again in the other environment, once for each library.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

FOLDER = Path(__file__).parent
MODEL = "finch"
SYSTEM = {"role": "system", "content": "You help in a garden centre."}
STOCK_CALL = {"id": "call_1", "type": "function", "function": {"name": "stock", "arguments": '{"aisle": 4}'}}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


GREETING = [user("Hello"), assistant("Hello! What do you need?")]
CONVERSATIONS = {
    "tulips": [
        SYSTEM,
        *GREETING,
        user("When do I plant tulips?"),
        assistant("In autumn."),
        user("I don't think that's right."),
        assistant("Sorry, in spring."),
    ],
    "ferns": [
        SYSTEM,
        *GREETING,
        user("How many ferns are in aisle 4?"),
        {"role": "assistant", "content": None, "tool_calls": [STOCK_CALL]},
        {"role": "tool", "tool_call_id": "call_1", "content": "12 ferns"},
        assistant("There are 12."),
        user("Are you sure?"),
        assistant("Yes, 12."),
    ],
    "roses": [user("Blühen Rosen im Schatten?"), assistant("Kaum."), user("Doch! 🌹"), assistant("Nur wenige Sorten.")],
}
"""Two of them open with the same words, and must still be told apart."""
DISCARDED_REPLIES = {"In autumn.": "Whenever you like.", "Kaum.": "Ja, immer."}
"""Before each of these replies the model gave another, which the user had regenerated."""
SETTINGS = {
    "opentelemetry": {
        "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
    },
    "opentelemetry_events": {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"},
    "openinference": {},
    "scout": {},
}


def list_calls():
    """Return the session, the prompt and the reply of every call, in order."""
    calls = []
    for session, messages in CONVERSATIONS.items():
        for place, message in enumerate(messages):
            if message["role"] != "assistant":
                continue
            if message["content"] in DISCARDED_REPLIES:
                calls.append((session, messages[:place], assistant(DISCARDED_REPLIES[message["content"]])))
            calls.append((session, messages[:place], message))
    return calls


def respond_with(reply):
    from aiohttp import web

    choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in reply else "stop", "message": reply}
    return web.json_response(
        {"id": "1", "object": "chat.completion", "created": 1, "model": MODEL, "choices": [choice]}
    )


def serve_and_record(tracers_python):
    sys.path.insert(0, str(FOLDER.parent.parent))
    from simulated.server import Server

    rows = [{"id": session, "model": MODEL, "messages": messages} for session, messages in CONVERSATIONS.items()]
    (FOLDER / "chat.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for library, settings in SETTINGS.items():
        replies = (reply for _, _, reply in list_calls())
        with Server() as server:
            server.fault = lambda received, replies=replies: respond_with(next(replies))
            subprocess.run([tracers_python, __file__, library, server.url], env=os.environ | settings, check=True)


def make_calls(url, using_session=nullcontext):
    from openai import OpenAI

    client = OpenAI(base_url=url, api_key="unused")
    for session, prompt, _ in list_calls():
        with using_session(session):
            client.chat.completions.create(model=MODEL, messages=prompt)


def write_otlp(name, request):
    """Write an export request as OTLP's JSON, on one line, as the collector's file exporter does."""
    from google.protobuf.json_format import MessageToJson

    (FOLDER / f"{name}.otlp.jsonl").write_text(MessageToJson(request, indent=None) + "\n")


def record_spans(library, url):
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    memory = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "garden"}))
    with (FOLDER / f"{library}.console.json").open("w") as file:
        provider.add_span_processor(SimpleSpanProcessor(memory))
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=file)))
        if library == "opentelemetry":
            from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

            OpenAIInstrumentor().instrument(tracer_provider=provider)
            make_calls(url)
        else:
            from openinference.instrumentation import using_session
            from openinference.instrumentation.openai import OpenAIInstrumentor

            OpenAIInstrumentor().instrument(tracer_provider=provider)
            make_calls(url, using_session)
    write_otlp(library, encode_spans(memory.get_finished_spans()))


def record_events(library, url):
    """Without the opt-in, the instrumentation logs each message as an event, and its spans hold no text."""
    from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider

    memory = InMemoryLogRecordExporter()
    provider = LoggerProvider(resource=Resource({"service.name": "garden"}))
    provider.add_log_record_processor(SimpleLogRecordProcessor(memory))
    OpenAIInstrumentor().instrument(tracer_provider=TracerProvider(), logger_provider=provider)
    make_calls(url)
    write_otlp(library, encode_logs(memory.get_finished_logs()))


async def record_scout():
    from inspect_ai.model import messages_from_openai
    from inspect_scout import Transcript, transcripts_db

    transcripts = []
    for session, messages in CONVERSATIONS.items():
        # Given a whole conversation, Inspect would merge a tool call with the answer that follows the tool's result.
        converted = [(await messages_from_openai([message], MODEL))[0] for message in messages]
        transcripts.append(Transcript(transcript_id=session, model=MODEL, date="2027-01-02T09:00Z", messages=converted))
    with TemporaryDirectory() as folder:
        async with transcripts_db(folder) as database:
            await database.insert(transcripts)
        (written,) = Path(folder).glob("*.parquet")
        shutil.copyfile(written, FOLDER / "scout.parquet")


if __name__ == "__main__":
    if sys.argv[1] not in SETTINGS:
        serve_and_record(sys.argv[1])
    elif sys.argv[1] == "scout":
        asyncio.run(record_scout())
    elif sys.argv[1] == "opentelemetry_events":
        record_events(*sys.argv[1:])
    else:
        record_spans(*sys.argv[1:])
