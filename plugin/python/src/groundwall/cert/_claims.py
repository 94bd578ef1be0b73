"""The claims of version 1."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Time = Annotated[int, Field(gt=0, lt=2**53)]


class Rejected(Exception):
    """The answer REJECT. `reason` is one of the specification's classes, such as "expired"."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class _Object(BaseModel, strict=True, frozen=True):
    pass


class Claims(_Object, frozen=True):
    """What every kind of token says."""

    v: int
    iss: Text
    iat: Time
    exp: Time


class Attestation(Claims, frozen=True):
    """A third party's word for one version of a registry."""

    registry_version: Text


class Task(_Object, frozen=True):
    id: Text
    turns: Count
    context_hash: Text


class Capability(_Object, frozen=True):
    name: Text
    behavior_hash: Text
    registry_version: Text


class Span(_Object, frozen=True):
    """The UTF-8 bytes from start to end of one turn."""

    turn: Count
    start: Count
    end: Count
    mode: Text


class Evidence(_Object, frozen=True):
    grounding: Text
    mode: Text
    confidence: Annotated[float, Field(ge=0, le=1)]
    trace: Annotated[list[Span], Field(max_length=8)] = []
    history: Text
    approval: str | None = None


class Authority(_Object, frozen=True):
    seq: Count
    hash: Text


class Certificate(Claims, frozen=True):
    """A gate's authority for one call."""

    jti: Text
    task: Task | None = None
    capability: Capability
    evidence: Evidence
    arguments_digest: Text
    snapshot: Text
    authority: Authority

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        turns = self.task.turns if self.task else 0
        if self.exp <= self.iat:
            raise ValueError("exp is not after iat")
        if any(span.turn >= turns or span.end < span.start for span in self.evidence.trace):
            raise ValueError("a span lies outside the task")
        return self
