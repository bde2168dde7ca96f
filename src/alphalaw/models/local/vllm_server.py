"""Running the vLLM server of a `vllm/ID` model, for as long as a study needs it.

The route holds a `VllmModel`, which says how the server is started. The model's sender holds a `VllmServer`, which
starts it at the first call that the ledger cannot answer. vLLM needs particular versions of torch, so it is run as a
separate program, which may be installed in another environment.
"""

import asyncio
import logging
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from alphalaw.errors import InputError
from alphalaw.models.local import engine, watchdog
from alphalaw.models.local.weights import ModelWeights, find_version, split_revision
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.study.model_settings import ModelSettings

log = logging.getLogger("alphalaw")

PREFIX = "vllm/"
PROGRAM_VARIABLE = "ALPHALAW_VLLM"
HOST = "127.0.0.1"
SERVED_NAME = "model"
VLLM_CONCURRENCY = 256
START_TIMEOUT_S = 3600
"""The first start of a large model downloads and compiles it."""
POLL_S = 0.2
QUOTED_CHARACTERS = 200
ERROR_LINE = re.compile(r"\b(?:[A-Z]\w*Error|error): .+")
"""Matches "ValueError: No available memory" and "error: unrecognized arguments"."""
OWN_ARGUMENTS = ("--host", "--port", "--api-key", "--served-model-name", "--model", "--revision", "--dtype")
"""The server's arguments that alphalaw sets, and that `vllm_arguments` may therefore not hold."""


@dataclass(frozen=True)
class VllmModel:
    """A model that vLLM serves on this machine."""

    weights: ModelWeights
    """The exact version of the model. Its dtype is `auto` where vLLM chooses."""
    arguments: tuple[str, ...]
    """The user's further arguments for `vllm serve`."""
    gpu_indices: tuple[int, ...]
    """The GPUs that the model is divided between. Empty leaves the choice to vLLM."""
    top_logprobs: int
    """The most alternatives that a request will ask for."""

    @property
    def identity(self) -> list[str]:
        """What stands for the model in a call key. The arguments count, since one may quantise the model."""
        return [self.weights.version, self.weights.dtype, *self.arguments]

    def locked_settings(self) -> Json:
        """Return what a study that measures this model may not change."""
        return {"weights": self.weights.version, "dtype": self.weights.dtype, "vllm_arguments": list(self.arguments)}

    def build_command(self, port: int) -> list[str]:
        """Return the command that serves the model at this port.

        Raises:
            InputError: If vLLM is not installed.
        """
        command = [_find_program(), "serve", self.weights.source, "--host", HOST, "--port", str(port)]
        command += ["--served-model-name", SERVED_NAME, "--dtype", self.weights.dtype]
        command += ["--max-logprobs", str(self.top_logprobs)]
        # Otherwise vLLM samples with the model's suggested top_p and penalties, which `local/` does not use.
        command += ["--generation-config", "vllm"]
        if self.weights.hub_revision:
            command += ["--revision", self.weights.revision, "--tokenizer-revision", self.weights.revision]
        if len(self.gpu_indices) > 1:
            command += ["--tensor-parallel-size", str(len(self.gpu_indices))]
        return [*command, *self.arguments]

    def build_environment(self, api_key: str) -> dict[str, str]:
        """Return the server's environment variables."""
        environment = os.environ | {"VLLM_API_KEY": api_key, "VLLM_NO_USAGE_STATS": "1"}
        if self.gpu_indices:
            # As in PyTorch, `cuda:0` is the first of the GPUs that this process may see.
            visible = os.environ.get("CUDA_VISIBLE_DEVICES")
            names = visible.split(",") if visible else [str(index) for index in range(max(self.gpu_indices) + 1)]
            if max(self.gpu_indices) >= len(names):
                raise InputError(f"there is no cuda:{max(self.gpu_indices)}, since CUDA_VISIBLE_DEVICES is {visible}")
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(names[index] for index in self.gpu_indices)
        return environment


def find_vllm_model(model: str, settings: ModelSettings) -> VllmModel:
    """Find a study's `vllm/` model, without starting its server.

    Raises:
        InputError: If the model cannot be found, or its settings do not suit a server that alphalaw starts.
    """
    if settings.api_base:
        raise InputError(f"{model}: vllm/ starts its own server; for one that is running, use hosted_vllm/NAME")
    for argument in settings.vllm_arguments:
        flag = argument.partition("=")[0].replace("_", "-")
        if flag in OWN_ARGUMENTS:
            raise InputError(f"{model}: alphalaw sets {flag} itself; remove it from vllm_arguments")
    devices = [name.strip() for name in settings.device.split(",")] if settings.device else []
    if not all(device.startswith("cuda:") for device in devices):
        raise InputError(f"{model}: the device of a vllm/ model lists GPUs by number, as in cuda:0,cuda:1")

    name = str(settings.id).removeprefix(PREFIX)
    source, _ = split_revision(name)
    return VllmModel(
        weights=ModelWeights(source, find_version(name), settings.dtype or "auto"),
        arguments=tuple(settings.vllm_arguments),
        gpu_indices=tuple(int(device.removeprefix("cuda:")) for device in devices),
        top_logprobs=settings.top_logprobs,
    )


class ServerRefusalError(httpx.HTTPStatusError):
    """The server answered with an error. The attributes are those that the fault classifier reads."""

    def __init__(self, response: httpx.Response) -> None:
        self.status_code = response.status_code
        self.body: Json = {}
        with suppress(ValueError, LookupError, TypeError):
            self.body = dict(response.json()["error"])
        super().__init__(self.body.get("message") or response.text, request=response.request, response=response)


class VllmServer:
    """A vLLM server that starts when it is first called, and again if it has stopped since."""

    def __init__(self, model: VllmModel) -> None:
        self._model = model
        self._process: ServerProcess | None = None
        self._start_error: InputError | None = None
        self._lock = asyncio.Lock()

    async def start(self) -> "ServerProcess":
        """Return the running server, once it is ready.

        Raises:
            InputError: If it cannot be started. It is then not tried again.
        """
        async with self._lock:
            if self._start_error:
                raise self._start_error
            if self._process and self._process.is_ready and not self._process.has_exited:
                return self._process
            await self._stop_process()
            # The worker of a local/ model that has finished its calls would still hold the GPU's memory.
            engine.stop_idle_workers()
            try:
                self._process = ServerProcess(self._model)
                await self._process.wait_until_ready()
            except InputError as error:
                self._start_error = error
                await self._stop_process()
                raise
            return self._process

    async def complete(self, messages: list[Message], parameters: Json) -> Json:
        """Return the model's reply to a request. Both have the shape of OpenAI's API."""
        process = await self.start()
        response = await process.client.post("/v1/chat/completions", json=_build_body(messages, parameters))
        if response.is_error:
            raise ServerRefusalError(response)
        reply: Json = response.json()
        for choice in reply["choices"]:
            # vLLM calls the thinking `reasoning`, but the rest of alphalaw looks for `reasoning_content`.
            if choice["message"].get("reasoning"):
                choice["message"]["reasoning_content"] = choice["message"].pop("reasoning")
        return reply

    async def stop(self) -> None:
        """Stop the server, if it is running."""
        async with self._lock:
            await self._stop_process()

    async def _stop_process(self) -> None:
        process = self._process
        self._process = None
        if process:
            await process.stop()


class ServerProcess:
    """One run of `vllm serve`, under a `watchdog`.

    Attributes:
        client: An HTTP client for the server.
        is_ready: Whether the server has answered its health check.
    """

    def __init__(self, model: VllmModel) -> None:
        self.is_ready = False
        port = _find_free_port()
        # The key keeps other users of this machine from calling the model.
        api_key = secrets.token_urlsafe()
        command = [sys.executable, "-P", watchdog.__file__, *model.build_command(port)]
        environment = model.build_environment(api_key)
        with tempfile.NamedTemporaryFile(prefix="alphalaw-vllm-", suffix=".log", delete=False) as output:
            self._log_path = Path(output.name)
            self._watchdog = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment, start_new_session=True
            )
        log.info("Starting vLLM for %s. Its log is %s", model.weights.source, self._log_path)
        self.client = httpx.AsyncClient(
            base_url=f"http://{HOST}:{port}",
            headers={"Authorization": f"Bearer {api_key}"},
            limits=httpx.Limits(max_connections=None),
            timeout=None,
            trust_env=False,
        )

    @property
    def has_exited(self) -> bool:
        """Whether the server has ended."""
        return self._watchdog.poll() is not None

    async def wait_until_ready(self) -> None:
        """Wait until the server has loaded its model.

        Raises:
            InputError: If it ends first, or takes too long.
        """
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self.is_ready:
            if self.has_exited:
                raise InputError(f"vLLM ended before it was ready; its log is {self._log_path}. {self._quote_error()}")
            if time.monotonic() > deadline:
                raise InputError(f"vLLM was not ready after {START_TIMEOUT_S} s; its log is {self._log_path}")
            await asyncio.sleep(POLL_S)
            with suppress(httpx.TransportError):
                self.is_ready = (await self.client.get("/health", timeout=5)).is_success

    async def stop(self) -> None:
        """Stop the server and wait for it. Its log is kept only if something went wrong."""
        has_failed = self.has_exited or not self.is_ready
        if self.has_exited and self.is_ready:
            log.warning("vLLM ended unexpectedly; its log is %s. %s", self._log_path, self._quote_error())
        assert self._watchdog.stdin
        self._watchdog.stdin.close()
        await asyncio.to_thread(self._watchdog.wait)
        await self.client.aclose()
        if not has_failed:
            self._log_path.unlink(missing_ok=True)

    def _quote_error(self) -> str:
        """Return the log's first line that names an error, since later errors only follow from it, or its last line."""
        text = self._log_path.read_text(encoding="utf-8", errors="replace")
        match = ERROR_LINE.search(text)
        line = match[0] if match else text.strip().rpartition("\n")[2]
        return f"It says: {line[:QUOTED_CHARACTERS]}" if line else "It printed nothing."


def _build_body(messages: list[Message], parameters: Json) -> Json:
    body = {"model": SERVED_NAME, "messages": messages, **parameters}
    body |= body.pop("extra_body", {})
    # As under local/, thinking is off unless the study turns it on, and the switch may be given directly.
    switch = {"enable_thinking": body.pop("enable_thinking", False)}
    body["chat_template_kwargs"] = switch | body.get("chat_template_kwargs", {})
    if body.get("continue_final_message"):
        body["add_generation_prompt"] = False
    return body


def _find_program() -> str:
    named_program = os.environ.get(PROGRAM_VARIABLE)
    if named_program:
        program = shutil.which(named_program)
    else:
        program = shutil.which("vllm", path=Path(sys.executable).parent) or shutil.which("vllm")
    if program is None:
        raise InputError(
            f"cannot find the program {named_program or 'vllm'}. Install vLLM in an environment of its own, "
            f"and put its vllm on PATH or set {PROGRAM_VARIABLE} to its path"
        )
    return program


def _find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
