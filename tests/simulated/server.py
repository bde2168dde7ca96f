"""The agent behind OpenAI's, Anthropic's, Gemini's and Together's formats, on loopback.

A request that breaks one of its provider's published rules is refused as the provider would; see `provider_rules`.
"""

import asyncio
import json
import math
import threading
import time
from dataclasses import dataclass

from aiohttp import web

from simulated.agent import Agent
from simulated.provider_rules import PromptCache, broken_rule, calls_the_tool


@dataclass
class Received:
    """One request that the server got. Its `messages` are in OpenAI's shape, whatever its dialect."""

    number: int
    dialect: str
    model: str
    messages: list
    body: dict
    headers: dict
    at: float
    in_flight: int
    usage: tuple | None = None
    """Prompt and completion tokens, once a reply has been made."""
    cache_use: tuple = (0, 0)
    """How many of the prompt tokens were read from Claude's cache, and how many written to it."""

    @property
    def text(self):
        return json.dumps(self.messages)


def error(status, message="simulated fault", headers=None, **more):
    """Return an error response in OpenAI's shape."""
    return web.json_response({"error": {"message": message, **more}}, status=status, headers=headers)


def tokens(text):
    """Return the number of tokens that the server counts for a text."""
    return max(1, math.ceil(len(text) / 3.2))


def prompt_tokens(messages):
    return sum(tokens(turn["content"] or "") + 3 for turn in messages)


def completion(agent, messages, n=1, seed=None, top_logprobs=20):
    """A reply in OpenAI's shape."""
    choices = []
    for index in range(n):
        text, letters = agent.reply(messages, seed, index)
        choice = {"index": index, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        if letters:
            ranked = sorted(letters.items(), key=lambda pair: -pair[1])[:top_logprobs]
            top = [{"token": letter, "logprob": math.log(max(chance, 1e-300))} for letter, chance in ranked]
            choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        choices.append(choice)
    prompt = prompt_tokens(messages)
    written = sum(tokens(choice["message"]["content"]) for choice in choices)
    usage = {"prompt_tokens": prompt, "completion_tokens": written, "total_tokens": prompt + written}
    about = {"id": "simulated", "object": "chat.completion", "created": 1, "system_fingerprint": "simulated"}
    return about | {"model": "simulated", "choices": choices, "usage": usage}


def changed(received, usage=None, **choice):
    """The agent's reply, with other usage or other fields in its choice."""
    reply = completion(Agent(), received.messages)
    reply["usage"] |= usage or {}
    reply["choices"][0] |= choice
    return web.json_response(reply)


class Server:
    """A loopback server in a thread of its own, which runs inside a `with` block.

    `agents` maps model names to agents, and any other name gets a Bayesian one. `received` lists every request.
    A test may set `fault(received)`. It returns None for the agent's reply, a response to send instead, "reset" to
    drop the connection, or "hang" to send nothing.
    """

    def __init__(self, agents=None, latency=0.0, ignores_n=False):
        self.agents = agents or {}
        self.latency = latency
        self.ignores_n = ignores_n
        self.fault = lambda received: None
        self.received = []
        self._in_flight = 0
        self._cache = PromptCache()

    @property
    def replies(self):
        """The requests that were answered by an agent."""
        return [received for received in self.received if received.usage]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=2**30)
        self.add_routes(app.router)
        app.router.add_post("/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._await(self._runner.setup())
        self._await(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start())
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"
        return self

    def add_routes(self, router):
        """For a subclass's further endpoints."""

    def _await(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def __exit__(self, *_):
        self._await(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _handle(self, request):
        body = await request.json()
        if request.path == "/api/show":
            return web.json_response({})
        self._in_flight += 1
        try:
            parts = parse_request(request.path, body)
            headers = {name.lower(): value for name, value in request.headers.items()}
            received = Received(len(self.received), *parts, body, headers, time.time(), self._in_flight)
            self.received.append(received)
            fault = self._refusal(received)
            if fault is None:
                reply = self._reply(received)
                await asyncio.sleep(received.at + self.latency - time.time())
                return web.json_response(reply)
            if isinstance(fault, str):
                while fault == "hang" and request.transport and not request.transport.is_closing():
                    await asyncio.sleep(0.05)
                if request.transport:
                    request.transport.abort()
                return web.Response()
            return fault
        finally:
            self._in_flight -= 1

    def _refusal(self, received):
        """Return what to send instead of a reply, if the request breaks a rule or the test wants a fault."""
        rule = broken_rule(received)
        return error(400, rule) if rule else self.fault(received)

    def _reply(self, received):
        """Return the agent's reply in the dialect of the request."""
        body = received.body
        config = body.get("generationConfig", {})
        n = 1 if self.ignores_n else body.get("n") or config.get("candidate_count") or 1
        top_logprobs = (
            body["logprobs"] if received.dialect == "together" else body.get("top_logprobs") or config.get("logprobs")
        )
        agent = self.agents.get(received.model) or Agent()
        messages = _without_acknowledgements(received.messages)
        reply = completion(agent, messages, n, body.get("seed") or config.get("seed"), top_logprobs or 20)
        received.usage = reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"]
        if calls_the_tool(received):
            call = {"function": {"name": body["tools"][0]["function"]["name"], "arguments": {}}}
            reply["choices"][0]["message"] = {"role": "assistant", "content": "", "tool_calls": [call]}
        if received.dialect == "anthropic":
            received.cache_use = self._cache.use(received, prompt_tokens)
            return in_anthropics_shape(reply, *received.cache_use)
        shapes = {
            "gemini": _in_gemini_shape,
            "together": _in_together_shape,
            "ollama": _in_ollama_shape,
            "responses": _in_responses_shape,
        }
        return shapes.get(received.dialect, dict)(reply)


def _without_acknowledgements(messages):
    """The agent makes nothing of an assistant turn that only follows a tool's result."""
    roles = ["", *(turn["role"] for turn in messages)]
    return [
        turn for before, turn in zip(roles, messages, strict=False) if (before, turn["role"]) != ("tool", "assistant")
    ]


def _turns(role, content, tool_calls=None):
    """One turn of any dialect, in OpenAI's shape. Anthropic and Gemini put a tool's result inside the user's turn."""
    parts = [{"text": content}] if isinstance(content, str) else content or []
    if tool_calls or any(
        part.get("type") == "tool_use" or {"function_call", "functionCall"} & {*part} for part in parts
    ):
        return [{"role": "assistant", "content": None, "tool_calls": tool_calls or parts}]
    results = [part["content"] for part in parts if part.get("type") == "tool_result"]
    responses = (part.get("function_response") or part.get("functionResponse") for part in parts)
    results += [response["response"]["content"] for response in responses if response]
    texts = [part["text"] for part in parts if "text" in part]
    text_turns = [{"role": role, "content": "".join(texts)}] if texts or not results else []
    return [*(turn for result in results for turn in _turns("tool", result)), *text_turns]


def _responses_turns(item):
    if item.get("type") == "function_call":
        return _turns("assistant", None, [item])
    if item.get("type") == "function_call_output":
        return _turns("tool", item["output"])
    return _turns(item["role"], item["content"])


def parse_request(path, body):
    """Return a request's dialect, its model, and its messages in OpenAI's shape."""
    messages = []
    if "input" in body:
        for item in body["input"]:
            messages += _responses_turns(item)
        return "responses", body["model"], messages

    if "contents" in body:
        for turn in body["contents"]:
            messages += _turns({"user": "user", "model": "assistant"}[turn.get("role", "user")], turn["parts"])
        return "gemini", path.rpartition("/")[2].partition(":")[0], messages

    for turn in body["messages"]:
        messages += _turns(turn["role"], turn.get("content"), turn.get("tool_calls"))
    if path == "/api/chat":
        dialect = "ollama"
    elif path.endswith("/messages"):
        dialect = "anthropic"
    elif type(body.get("logprobs")) is int:
        dialect = "together"
    else:
        dialect = "openai"
    return dialect, body["model"], messages


def _in_responses_shape(reply):
    text = {"type": "output_text", "text": reply["choices"][0]["message"]["content"], "annotations": []}
    output = [{"type": "message", "id": "1", "role": "assistant", "status": "completed", "content": [text]}]
    about = {"id": "1", "object": "response", "created_at": 1, "model": "simulated", "status": "completed"}
    names = ("input_tokens", "output_tokens", "total_tokens")
    return about | {"output": output, "usage": dict(zip(names, reply["usage"].values(), strict=True))}


def in_anthropics_shape(reply, read=0, written=0):
    """Convert a reply from OpenAI's shape, with this many tokens read from and written to the cache."""
    usage = {
        "input_tokens": reply["usage"]["prompt_tokens"] - read - written,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": reply["usage"]["completion_tokens"],
    }
    content = [{"type": "text", "text": reply["choices"][0]["message"]["content"]}]
    about = {"id": "simulated", "type": "message", "role": "assistant", "model": "simulated"}
    return about | {"content": content, "stop_reason": "end_turn", "usage": usage}


def _in_gemini_shape(reply):
    def entry(listed):
        return {"token": listed["token"], "logProbability": listed["logprob"]}

    candidates = []
    for choice in reply["choices"]:
        content = {"role": "model", "parts": [{"text": choice["message"]["content"]}]}
        candidates.append({"index": choice["index"], "finishReason": "STOP", "content": content})
        for first in choice.get("logprobs", {}).get("content", ()):
            top = [{"candidates": list(map(entry, first["top_logprobs"]))}]
            candidates[-1]["logprobsResult"] = {"chosenCandidates": [entry(first)], "topCandidates": top}
    names = ("promptTokenCount", "candidatesTokenCount", "totalTokenCount")
    return {"candidates": candidates, "usageMetadata": dict(zip(names, reply["usage"].values(), strict=True))}


def _in_ollama_shape(reply):
    usage = {"prompt_eval_count": reply["usage"]["prompt_tokens"], "eval_count": reply["usage"]["completion_tokens"]}
    return {
        "model": "simulated",
        "message": reply["choices"][0]["message"],
        "done": True,
        "done_reason": "stop",
    } | usage


def _in_together_shape(reply):
    for choice in reply["choices"]:
        (first,) = choice["logprobs"]["content"]
        top = {listed["token"]: listed["logprob"] for listed in first["top_logprobs"]}
        choice["logprobs"] = {"tokens": [first["token"]], "token_logprobs": [first["logprob"]], "top_logprobs": [top]}
        choice["finish_reason"] = "eos"
    return reply
