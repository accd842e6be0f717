"""An Inspect sandbox on bubblewrap: no network, no key, and none of the user's files."""

import asyncio
import base64
import errno
import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any, Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
)
from pydantic import BaseModel

HOME, WORKSPACE, PROGRAMS = "/home/agent", "/workspace", "/opt/agent/bin"
_SYSTEM = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/os-release",
)
_SERVER = "/opt/agent/server.py"
_LONGEST_REPLY = 2**29


class Mounts(BaseModel, frozen=True):
    """Programs to make visible, each as (outside, inside)."""

    read_only: tuple[tuple[str, str], ...] = ()
    links: tuple[tuple[str, str], ...] = ()


def _command(mounts: Mounts) -> list[str]:
    python = Path(sys.executable).resolve()
    command = [
        "bwrap",
        "--unshare-all",
        "--unshare-user",
        "--uid",
        "1000",
        "--gid",
        "1000",
        "--cap-drop",
        "ALL",
    ]
    command += [
        "--die-with-parent",
        "--new-session",
        "--clearenv",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
    ]
    for folder in ("/tmp", "/var/tmp", HOME, WORKSPACE):
        command += ["--tmpfs", folder]
    # Only the interpreter and its library: its prefix may also hold the user's files.
    interpreter = [python, Path(os.__file__).parent, *Path(sys.base_prefix, "lib").glob("lib*.so*")]
    for path in map(
        str, [*_SYSTEM, *(path for path in interpreter if not path.is_relative_to("/usr"))]
    ):
        command += ["--ro-bind-try", path, path]
    for outside, inside in [
        *mounts.read_only,
        (str(Path(__file__).with_name("jail_server.py")), _SERVER),
    ]:
        command += ["--ro-bind", outside, inside]
    for target, link in mounts.links:
        command += ["--symlink", target, link]
    for name, value in {
        "HOME": HOME,
        "USER": "agent",
        "LANG": "C.UTF-8",
        "PATH": f"{PROGRAMS}:/usr/local/bin:/usr/bin:/bin",
    }.items():
        command += ["--setenv", name, value]
    return [*command, "--chdir", WORKSPACE, str(python), "-I", "-S", _SERVER]


class Bubblewrap(SandboxEnvironment):
    """One jail per sample, alive until its cleanup, so that the agent and its bridge share it."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        super().__init__()
        self._process = process
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._listener = asyncio.create_task(self._listen())

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        pipe = asyncio.subprocess.PIPE
        command = _command(config if isinstance(config, Mounts) else Mounts())
        # Without the user's variables: the jail can read those of bubblewrap's own process.
        bare = {"PATH": os.environ.get("PATH", os.defpath)}
        jail = cls(
            await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, stderr=pipe, env=bare, limit=_LONGEST_REPLY
            )
        )
        await jail.write_file("/etc/passwd", f"agent:x:1000:1000::{HOME}:/bin/bash\n")
        await jail.write_file("/etc/group", "agent:x:1000:\n")
        await jail.write_file("/etc/hosts", "127.0.0.1 localhost\n")
        return {"default": jail}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            jail = environment.as_type(Bubblewrap)
            if jail._process.returncode is None:
                jail._process.kill()
            await jail._process.wait()

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return Mounts(**config)

    def default_polling_interval(self) -> float:
        return 0.2

    async def _listen(self) -> None:
        assert self._process.stdout and self._process.stderr
        try:
            async for line in self._process.stdout:
                reply = json.loads(line)
                if (waiting := self._waiting.pop(reply["id"], None)) and not waiting.done():
                    waiting.set_result(reply)
            said = (await self._process.stderr.read()).decode(errors="replace").strip()
        except (ValueError, KeyError, TypeError):
            said = "it sent something that is not a reply"
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_exception(RuntimeError(f"The sandbox ended: {said[-300:]}"))

    async def _call(self, data: str | bytes | None = None, **request: Any) -> dict[str, Any]:
        if self._listener.done():
            raise RuntimeError("The sandbox has ended.")
        assert self._process.stdin
        number = next(self._numbers)
        self._waiting[number] = waiting = asyncio.get_running_loop().create_future()
        payload = base64.b64encode(data.encode() if isinstance(data, str) else data or b"").decode()
        self._process.stdin.write(
            json.dumps({"id": number, "data": payload, **request}).encode() + b"\n"
        )
        reply = await waiting
        if "errno" in reply:
            raise OSError(reply["errno"], os.strerror(reply["errno"]), reply["filename"])
        return reply

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        if user not in (None, "agent", "1000"):
            return ExecResult(False, 126, "", f"There is no user {user} in this sandbox.")
        limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        try:
            reply = await self._call(
                input, cmd=cmd, cwd=cwd, env=env or {}, timeout=timeout, limit=limit
            )
        except OSError as error:
            if error.errno != errno.ENOENT:
                raise
            return ExecResult(False, 127, "", str(error))
        if reply.get("timed_out"):
            raise TimeoutError(f"The command ran for over {timeout} s.")
        stdout, stderr = (
            base64.b64decode(reply[stream])[-limit:].decode(errors="replace")
            for stream in ("stdout", "stderr")
        )
        return ExecResult(reply["status"] == 0, reply["status"], stdout, stderr)

    async def write_file(self, file: str, contents: str | bytes) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        await self._call(contents, write=file)

    @overload
    async def read_file(self, file: str, text: Literal[True] = True) -> str: ...
    @overload
    async def read_file(self, file: str, text: Literal[False]) -> bytes: ...
    async def read_file(self, file: str, text: bool = True) -> str | bytes:  # pyright: ignore[reportIncompatibleMethodOverride]
        limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        data = base64.b64decode((await self._call(read=file, limit=limit))["data"])
        if len(data) > limit:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        return data.decode() if text else data
