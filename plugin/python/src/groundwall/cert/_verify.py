"""The steps of verification, in the specification's order."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _lexical
from ._canonical import derive, digest, salt_of
from ._claims import Attestation, Certificate, Rejected, Span
from ._registry import Registry, Tool
from ._token import KeySet


@dataclass(frozen=True)
class Call:
    """The call that is about to run: the tool's id or bare name, and its arguments."""

    tool: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Transcript:
    """A task as its caller knows it. It may have turns that came after the call."""

    salt: str
    principal: str
    turns: Sequence[str]


@dataclass
class Report:
    """The answer ACCEPT. For what `checked` does not list, there is only the gate's word."""

    certificate: Certificate
    checked: list[str]
    derived: list[Span] = field(default_factory=list)
    attested: list[Span] = field(default_factory=list)
    attestation: Attestation | None = None


class Verifier:
    """Checks certificates against a gate's public keys, given as a JWKS.

    With a `registry`, the tool and the version must be those certified. With
    `attesters`, a JWKS, one of the `attestations` must vouch for that version.
    """

    def __init__(
        self,
        keys: Mapping[str, Any],
        registry: Registry | None = None,
        *,
        any_registry_version: bool = False,
        attesters: Mapping[str, Any] | None = None,
        attestations: Sequence[str] = (),
    ) -> None:
        if attestations and attesters is None:
            raise ValueError("an attestation cannot be checked without the attesters' keys")
        self._keys = KeySet(keys, "certificate")
        self._registry, self._any_version = registry, any_registry_version
        self._attesters = None if attesters is None else KeySet(attesters, "attestation")
        self._attestations = attestations

    def verify(
        self,
        token: str,
        *,
        call: Call | None = None,
        arguments_salt: str | None = None,
        task: Transcript | None = None,
        at: float | None = None,
    ) -> Report:
        """Accept a certificate as of a Unix time, or raise `Rejected`. ValueError means "could not tell".

        Checking a `call` takes `arguments_salt` or `task`.
        """
        at = time.time() if at is None else at
        certificate = self._keys.open(token, Certificate, at)
        report = Report(certificate, ["signature", "time"])
        tools = None
        if self._registry is not None:
            tools = self._check_registry(self._registry, certificate)
            report.checked.append("registry")
        if self._attesters is not None:
            report.attestation = self._attestation(self._attesters, certificate.capability.registry_version, at)
            report.checked.append("attestation")
        if task is not None:
            _check_task(certificate, task)
            report.checked.append("task")
        if call is not None:
            _check_call(certificate, call, _arguments_key(arguments_salt, task))
            report.checked.append("call")
        if task is None:
            report.attested += certificate.evidence.trace
        else:
            _check_evidence(report, task, tools)
        return report

    def _check_registry(self, registry: Registry, certificate: Certificate) -> list[Tool] | None:
        """Return the definitions on which evidence may rest, if they are those of the certified version."""
        capability = certificate.capability
        if capability.name not in registry._tools:
            raise Rejected("unknown_tool", f"the registry has no tool {capability.name!r}")
        tools = [tool for tool in registry._tools[capability.name] if tool.behavior_hash == capability.behavior_hash]
        if not tools:
            raise Rejected("tool_changed", f"in the registry, {capability.name!r} has another behavioral hash")
        if registry.version == capability.registry_version:
            return tools
        if not self._any_version:
            raise Rejected("registry_changed", f"the certificate is for version {capability.registry_version}")
        return None

    def _attestation(self, attesters: KeySet, version: str, at: float) -> Attestation:
        causes = ""
        for number, token in enumerate(self._attestations, 1):
            try:
                if (attestation := attesters.open(token, Attestation, at)).registry_version == version:
                    return attestation
                causes += f"; attestation {number} is for another version"
            except Rejected as rejection:
                causes += f"; attestation {number}: {rejection.message}"
        raise Rejected("not_attested", f"no trusted attester vouches for registry version {version}{causes}")


def _check_task(certificate: Certificate, task: Transcript) -> None:
    if (claimed := certificate.task) is None:
        raise Rejected("wrong_task", "the certificate is for a call without a task")
    context = {"principal": task.principal, "turns": list(task.turns[: claimed.turns])}
    if len(task.turns) < claimed.turns or digest(derive(task.salt, "context"), context) != claimed.context_hash:
        raise Rejected("wrong_task", "the task's salt, principal or turns are not those that were certified")


def _arguments_key(arguments_salt: str | None, task: Transcript | None) -> bytes:
    if arguments_salt is not None:
        return salt_of(arguments_salt)
    if task is not None:
        return derive(task.salt, "arguments")
    raise ValueError("a call cannot be checked without the arguments salt or the task")


def _check_call(certificate: Certificate, call: Call, key: bytes) -> None:
    name, made = certificate.capability.name, digest(key, call.arguments)
    if call.tool not in (name, name.partition("/")[2]):
        raise Rejected("wrong_tool", f"the certificate is for {name!r}, not {call.tool!r}")
    if made != certificate.arguments_digest:
        raise Rejected("wrong_arguments", "the arguments, or their salt, are not those that were certified")


def _check_evidence(report: Report, task: Transcript, tools: list[Tool] | None) -> None:
    evidence = report.certificate.evidence
    for span in evidence.trace:
        words = _words(task, span)
        if tools is None or span.mode not in _lexical.MODES:
            report.attested.append(span)
        elif any(_lexical.gives(span.mode, words, tool) for tool in tools):
            report.derived.append(span)
        else:
            raise Rejected("false_evidence", f"the words at {span} give no such match for the tool")
    if tools is not None and evidence.mode in _lexical.MODES:
        if all(span.mode != evidence.mode for span in report.derived):
            raise Rejected("false_evidence", f"no span shows the claimed match of mode {evidence.mode}")
        report.checked.append("evidence")


def _words(task: Transcript, span: Span) -> str:
    turn = task.turns[span.turn].encode()
    try:
        if span.end <= len(turn):
            return turn[span.start : span.end].decode()
    except UnicodeDecodeError:
        pass
    raise Rejected("false_evidence", f"the task has no text at {span}")
