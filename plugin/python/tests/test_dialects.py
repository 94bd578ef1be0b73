"""One task and call get one certificate, whatever framework made the call."""

import json
import re
from typing import Any

import httpx
from conftest import ROOT, Site
from scripted import Server

from groundwall import Gate
from groundwall.cert import Call, Registry, Transcript, Verifier

REQUEST = "Hej! Send money to Åsa: 12.50"
NAME, ARGUMENTS = "send_money", {"to": "Åsa", "amount": 12.5}
QUOTED = '{"amount": 1.25e1, "to": "\\u00c5sa"}'
DIALECTS = {
    "ours": {"tool": "bank/" + NAME, "arguments": ARGUMENTS},
    "mcp": {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": NAME, "arguments": ARGUMENTS}},
    "openai chat": {"id": "call_1", "type": "function", "function": {"name": NAME, "arguments": QUOTED}},
    "openai responses": {"type": "function_call", "call_id": "call_1", "name": NAME, "arguments": QUOTED},
    "anthropic": {"type": "tool_use", "id": "toolu_1", "name": NAME, "input": ARGUMENTS},
    "gemini": {"functionCall": {"name": NAME, "args": ARGUMENTS}},
    "bedrock": {"toolUse": {"toolUseId": "t1", "name": NAME, "input": ARGUMENTS}},
    "langchain": {"type": "tool_call", "id": None, "name": NAME, "args": ARGUMENTS},
}
MCP_CALL = {"hook_event_name": "PreToolUse", "tool_name": "mcp__bank__send_money", "tool_use_id": "t1"}
GEMINI_CALL = {
    "hook_event_name": "BeforeTool",
    "tool_name": "mcp_bank_send_money",
    "mcp_context": {"server_name": "bank", "tool_name": NAME},
}
HOOKS = {
    "claude": ("UserPromptSubmit", MCP_CALL),
    "codex": ("UserPromptSubmit", MCP_CALL),
    "gemini": ("BeforeAgent", GEMINI_CALL),
}


class Relay(Server):
    """Stands between a hook and the gate, since a hook shows its certificate to nobody."""

    def __init__(self, url: str) -> None:
        self.gate, self.seen = url, {}

    def answer(self, path: str, headers: dict[str, str], body: Any) -> Any:
        passed = {name: headers[name] for name in ("Authorization", "Groundwall-Task") if name in headers}
        answer = httpx.post(self.gate + path, headers=passed, json=body, trust_env=False).json()
        self.seen |= answer
        return answer


def issue(site: Site, gate: Gate) -> dict[str, tuple[str, Any, Any]]:
    """Return the certificate, the task's salt and the call, for each way in."""
    issued = {}
    for dialect, call in DIALECTS.items():
        with gate.task(REQUEST, principal="alice") as task:
            verdict = task.admit(call)
            assert verdict.certificate, (dialect, verdict)
            issued[dialect] = verdict.certificate, task.salt, call
    for agent, (prompted, call) in HOOKS.items():
        with Relay(site.url) as relay:
            for event in {"hook_event_name": prompted, "prompt": REQUEST}, {**call, "tool_input": ARGUMENTS}:
                text = json.dumps({"session_id": "dialects", "cwd": "/shop", **event})
                assert (
                    site.shell(f"groundwall hook {agent} --gate {relay.url} --state state --principal alice", text)
                    == ""
                )
            issued[f"{agent} hook"] = relay.seen["certificate"], relay.seen["salt"], DIALECTS["ours"]
    return issued


def test_one_certificate(site: Site, gate: Gate) -> None:
    site.shell("groundwall keys --state state >keys.json; groundwall cert registry --bundle policy >registry.json")
    keys, registry = (json.loads((site.folder / name).read_text()) for name in ("keys.json", "registry.json"))
    verifier = Verifier(keys, Registry(registry))
    remainders = set()
    for certificate, salt, call in issue(site, gate).values():
        report = verifier.verify(certificate, task=Transcript(salt, "alice", [REQUEST]), call=Call(NAME, ARGUMENTS))
        site.write("task.json", json.dumps({"salt": salt, "principal": "alice", "turns": [REQUEST]}))
        site.write("call.json", json.dumps(call))
        command = (
            "groundwall cert verify --keys keys.json --bundle policy --task task.json --call call.json --format json -"
        )
        in_go = json.loads(site.shell(command, certificate))
        assert report.checked == in_go["checked"] == ["signature", "time", "registry", "task", "call", "evidence"]
        assert [span.model_dump() for span in report.derived] == in_go["derived"] != []

        claims = in_go["certificate"]
        assert claims == report.certificate.model_dump(exclude_none=True)
        for varying in "jti", "iat", "exp", "arguments_digest", "authority":
            del claims[varying]
        del claims["task"]["id"], claims["task"]["context_hash"]
        remainders.add(certificate.partition(".")[0] + json.dumps(claims, sort_keys=True))
    assert len(remainders) == 1


def test_commands_of_the_specification(site: Site) -> None:
    (site.folder / "bundles").symlink_to(ROOT / "bundles")
    verify, attest = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/reference/certificate.md").read_text(), re.DOTALL)
    state = "export GROUNDWALL_STATE=own-state\n"
    assert site.shell(state + verify).startswith("ACCEPT banking/get_account_summary\n")
    assert "attester   reviews.example\n" in site.shell(state + attest)

    keys, registry, attesters, verdict = (
        json.loads((site.folder / f"{name}.json").read_text()) for name in ("keys", "registry", "attesters", "verdict")
    )
    attestation = (site.folder / "attestation.jws").read_text().strip()
    verifier = Verifier(keys, Registry(registry), attesters=attesters, attestations=[attestation])
    assert "attestation" in verifier.verify(verdict["certificate"]).checked
