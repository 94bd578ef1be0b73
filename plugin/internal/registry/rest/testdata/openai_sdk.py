"""Print the requests that OpenAI's SDK makes, one JSON object on a line. None is sent."""

import json
from collections.abc import Callable
from typing import Any

import httpx2
from openai import OpenAI

want: dict[str, Any] = {}


def record(request: httpx2.Request) -> httpx2.Response:
    target, body = request.url.raw_path.decode(), request.read().decode()
    print(
        json.dumps(
            {"Method": request.method, "Target": target, "Header": dict(request.headers), "Body": body, "Want": want}
        )
    )
    return httpx2.Response(200, json={"data": []})


client = OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(record)))
messages = [{"role": "user", "content": "Hello"}]
tools = [{"type": "function", "name": "now", "parameters": {"type": "object"}, "strict": False}]
either = {"type": "or", "filters": [{"type": "and", "filters": [{"type": "eq", "key": "year", "value": 2026}]}]}
calls: list[tuple[Callable[..., Any], dict[str, Any]]] = [
    (client.chat.completions.create, {"model": "gpt-5", "messages": messages, "temperature": None, "stop": None}),
    (client.chat.completions.list, {"limit": 2, "metadata": {"team": "ops"}}),
    (client.responses.create, {"model": "gpt-5", "input": "Hello", "tools": tools, "previous_response_id": None}),
    (client.responses.retrieve, {"response_id": "resp_1", "include": ["reasoning.encrypted_content"]}),
    (
        client.responses.input_items.list,
        {"response_id": "resp_1", "include": ["file_search_call.results"], "order": "asc"},
    ),
    (client.responses.delete, {"response_id": "resp_1"}),
    (client.embeddings.create, {"model": "text-embedding-3-small", "input": ["a", "b"], "encoding_format": "float"}),
    (client.models.retrieve, {"model": "ft:gpt-5:acme::1"}),
    (client.files.create, {"file": ("a.jsonl", b"{}"), "purpose": "batch"}),
    (client.files.list, {"purpose": "batch"}),
    (
        client.audio.transcriptions.create,
        {"file": ("a.wav", b"RIFF"), "model": "whisper-1", "timestamp_granularities": ["word"]},
    ),
    (client.images.generate, {"prompt": "A wall", "n": 1, "size": None}),
    (client.vector_stores.search, {"vector_store_id": "vs_1", "query": "walls", "filters": either}),
    (client.batches.cancel, {"batch_id": "batch_1"}),
    (client.fine_tuning.jobs.list, {"metadata": {"team": "ops"}}),
]
for call, params in calls:
    want = {name: value for name, value in params.items() if name != "file"}
    call(**params)
