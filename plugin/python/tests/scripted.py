"""Local HTTP servers for tests, among them a model that follows a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


class Server:
    """Answers each POST with the JSON that `answer` returns."""

    def answer(self, path: str, headers: dict[str, str], body: Any) -> Any:
        raise NotImplementedError

    def __enter__(self) -> Self:
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                text = json.dumps(answer(self.path, dict(self.headers), body)).encode()
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class Model(Server):
    """Makes the calls of `script`, one a reply, and then says "done".

    It speaks OpenAI's Chat and Responses, and Anthropic's Messages.
    """

    def __init__(self) -> None:
        self.script: list[tuple[str, str]] = []  # a tool's name, and its arguments as text
        self.requests: list[Any] = []
        self.finish_reason = "tool_calls"

    def results(self) -> list[str]:
        """Return what the model read of its calls, as of its last request."""
        last = self.requests[-1]
        found = []
        for item in last.get("messages") or last["input"]:
            if item.get("role") == "tool" or item.get("type") == "function_call_output":
                found.append(item.get("content") or item["output"])
            elif isinstance(item.get("content"), list):
                found += [block["content"] for block in item["content"] if block["type"] == "tool_result"]
        return found

    def answer(self, path: str, headers: dict[str, str], body: Any) -> Any:
        self.requests.append(body)
        name, arguments = self.script.pop(0) if self.script else ("", "")
        reply, call = {"id": f"r{len(self.requests)}", "model": "scripted"}, f"call_{len(self.requests)}"
        if path.endswith("/chat/completions"):
            calls = [{"id": call, "type": "function", "function": {"name": name, "arguments": arguments}}]
            message = {"role": "assistant", **({"content": None, "tool_calls": calls} if name else {"content": "done"})}
            choice = {"index": 0, "message": message, "finish_reason": self.finish_reason if name else "stop"}
            return {**reply, "object": "chat.completion", "created": 0, "choices": [choice]}
        if path.endswith("/responses"):
            text = [{"type": "output_text", "text": "done", "annotations": []}]
            item = {"type": "message", "id": call, "role": "assistant", "status": "completed", "content": text}
            if name:
                item = {"type": "function_call", "call_id": call, "name": name, "arguments": arguments}
            return {**reply, "object": "response", "created_at": 0, "status": "completed", "output": [item]}
        block = {"type": "tool_use", "id": call, "name": name, "input": json.loads(arguments or "{}")}
        return {
            **reply,
            "type": "message",
            "role": "assistant",
            "content": [block if name else {"type": "text", "text": "done"}],
            "stop_reason": "tool_use" if name else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
