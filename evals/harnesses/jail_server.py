"""Runs in the sandbox, on the standard library alone: a line of request, a line of reply."""

import base64
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any

_replying = threading.Lock()


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _tail(file: IO[bytes], limit: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - limit - 1, 0))
    return _encoded(file.read())


def _execute(request: dict[str, Any], data: bytes) -> dict[str, Any]:
    # Files, not pipes: a daemon that the command leaves behind would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        environment = {**os.environ, **request["env"]}
        process = subprocess.Popen(
            request["cmd"],
            cwd=request["cwd"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=errors,
            start_new_session=True,
        )
        try:
            process.communicate(data, timeout=request["timeout"])
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return {"timed_out": True}
        return {
            "status": process.returncode,
            "stdout": _tail(out, request["limit"]),
            "stderr": _tail(errors, request["limit"]),
        }


def _serve(request: dict[str, Any]) -> None:
    data = base64.b64decode(request.get("data", ""))
    reply: dict[str, Any] = {}
    try:
        if "cmd" in request:
            reply = _execute(request, data)
        elif "write" in request:
            Path(request["write"]).parent.mkdir(parents=True, exist_ok=True)
            Path(request["write"]).write_bytes(data)
        else:
            with Path(request["read"]).open("rb") as file:
                reply = {"data": _encoded(file.read(request["limit"] + 1))}
    except (OSError, ValueError) as error:
        reply = {
            "errno": getattr(error, "errno", None) or 22,
            "filename": str(getattr(error, "filename", "")),
        }
    with _replying:
        print(json.dumps({"id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    for line in sys.stdin:
        threading.Thread(target=_serve, args=[json.loads(line)], daemon=True).start()
