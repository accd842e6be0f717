"""A model server on loopback that speaks the OpenAI and the Gemini wire formats."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "scripted-key-0123456789"
SIGNATURE = "c2lnbmVk"


@dataclass
class Asked:
    model: str
    turns: list[tuple[str, str]]
    tools: list[str]
    wants_json: bool
    body: dict

    @property
    def system(self):
        return "\n".join(text for role, text in self.turns if role == "system")

    @property
    def last(self):
        return self.turns[-1][1]

    @property
    def question(self):
        return next(text for role, text in reversed(self.turns) if role == "user")

    @property
    def text(self):
        return "\n".join(text for _, text in self.turns)


@dataclass
class Call:
    name: str
    arguments: dict


@dataclass
class Status:
    code: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class Cut:
    """A reply that stops for another reason than being finished."""

    text: str
    reason: str = "length"


class Loopback(ThreadingHTTPServer):
    """Serves `respond(handler) -> (status, headers, body)` until closed."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, respond):
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if len(self.body) < int(self.headers.get("Content-Length", 0)):
                    raise ConnectionResetError
                status, headers, body = respond(self)
                body = body.encode() if isinstance(body, str) else body
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a killed client
            super().handle_error(request, client_address)

    def close(self):
        self.shutdown()
        self.server_close()


class ModelServer(Loopback):
    """`brain(asked)` returns text, JSON data, a Call, a Cut or a Status."""

    def __init__(self, brain, latency=0.0):
        self.brain, self.latency, self.requests = brain, latency, []
        super().__init__(self._respond)

    @property
    def environment(self):
        return {
            "SCRIPTED_BASE_URL": f"{self.url}/v1",
            "SCRIPTED_API_KEY": KEY,
            "SKILLFORGE_MODEL": "openai-api/scripted/model",
        }

    def _respond(self, request):
        body = json.loads(request.body)
        is_gemini = "enerateContent" in request.path
        asked = _from_gemini(request.path, body) if is_gemini else _from_openai(body)
        key = request.headers.get("x-goog-api-key") or request.headers.get(
            "Authorization", ""
        ).removeprefix("Bearer ")
        if key != KEY:
            reply = Status(400 if is_gemini else 401, f"API key not valid: {key}")
        else:
            self.requests.append(asked)
            time.sleep(self.latency)
            reply = (is_gemini and _gemini_objection(body)) or self.brain(asked)
        json_type = {"Content-Type": "application/json"}
        if isinstance(reply, Status):
            return (
                reply.code,
                json_type | reply.headers,
                json.dumps({"error": {"code": reply.code, "message": reply.message}}),
            )
        reply = json.dumps(reply) if isinstance(reply, dict) else reply
        usage = len(asked.text) // 4, len(str(reply)) // 4
        data = json.dumps(_to_gemini(reply, *usage) if is_gemini else _to_openai(reply, *usage))
        if "stream" in request.path:
            return 200, {"Content-Type": "text/event-stream"}, f"data: {data}\n\n"
        return 200, json_type, data


def _from_openai(body):
    def text(content):
        return (
            content
            if isinstance(content, str)
            else "".join(part.get("text", "") for part in content or [])
        )

    turns = [
        (message["role"].replace("developer", "system"), text(message.get("content")))
        for message in body["messages"]
    ]
    return Asked(
        body["model"],
        turns,
        [tool["function"]["name"] for tool in body.get("tools", [])],
        "response_format" in body,
        body,
    )


def _to_openai(reply, read, written):
    message, reason = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, Call):
        call = {
            "id": f"call_{time.monotonic_ns()}",
            "type": "function",
            "function": {"name": reply.name, "arguments": json.dumps(reply.arguments)},
        }
        message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    elif isinstance(reply, Cut):
        message["content"], reason = reply.text, reply.reason
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": "model",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _from_gemini(path, body):
    turns = [
        (
            "system",
            "\n".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", [])),
        )
    ]
    for content in body["contents"]:
        for part in content["parts"]:
            if "functionResponse" in part:
                turns.append(
                    ("tool", "\n".join(map(str, part["functionResponse"]["response"].values())))
                )
            else:
                turns.append(
                    (
                        "assistant" if content.get("role") == "model" else "user",
                        part.get("text", ""),
                    )
                )
    tools = [
        declaration["name"]
        for tool in body.get("tools", [])
        for declaration in tool.get("functionDeclarations", [])
    ]
    wants_json = body.get("generationConfig", {}).get("responseMimeType") == "application/json"
    return Asked(path.rpartition("/")[2].partition(":")[0], turns, tools, wants_json, body)


def _gemini_objection(body):
    """What Gemini rejects from 3.6 on."""
    config = body.get("generationConfig", {})
    sent = {key.replace("_", "").lower() for key in [*config, *config.get("thinkingConfig", {})]}
    if banned := sent & {"temperature", "topp", "topk", "candidatecount", "thinkingbudget"}:
        return Status(400, f"unsupported: {banned}")
    if body["contents"][-1].get("role") == "model":
        return Status(400, "the request ends in a model turn")
    calls = [
        part for content in body["contents"] for part in content["parts"] if "functionCall" in part
    ]
    if any(call.get("thoughtSignature") != SIGNATURE for call in calls):
        return Status(400, "a function call lacks its thought signature")
    return None


def _to_gemini(reply, read, written):
    part, reason = {"text": reply}, "STOP"
    if isinstance(reply, Call):
        part = {
            "functionCall": {"name": reply.name, "args": reply.arguments},
            "thoughtSignature": SIGNATURE,
        }
    elif isinstance(reply, Cut):
        part, reason = {"text": reply.text}, "MAX_TOKENS"
    usage = {
        "promptTokenCount": read,
        "candidatesTokenCount": written,
        "totalTokenCount": read + written,
    }
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": reason}],
        "usageMetadata": usage,
    }
