"""What a gate answers."""

from typing import Literal, Self

from pydantic import BaseModel, Field


class Reason(BaseModel, frozen=True):
    """One cause of a refusal."""

    code: str
    stage: str
    message: str
    rule: str = ""
    """The stable id of the rule that gave it. An older gate gives none."""


class Evidence(BaseModel, frozen=True):
    """What links a call to the user's words."""

    mode: str = "none"
    confidence: float = 0.0


class Verdict(BaseModel, frozen=True):
    """The gate's answer on a call or a result. It is true only if it allows."""

    decision: Literal["allow", "deny", "review"]
    tool: str = ""
    reasons: tuple[Reason, ...] = ()
    evidence: Evidence = Evidence()
    suggestions: tuple[str, ...] = ()
    certificate: str | None = Field(default=None, repr=False)
    arguments_salt: str | None = Field(default=None, repr=False)
    action: str | None = None
    hold: str | None = None
    confirmable: bool = False
    shadow: str | None = None

    @classmethod
    def denial(cls, code: str, stage: str, message: str) -> Self:
        """Return the verdict on a call that never reached a gate."""
        return cls(decision="deny", reasons=(Reason(code=code, stage=stage, message=message, rule=code.lower()),))

    def __bool__(self) -> bool:
        return self.decision == "allow"

    @property
    def codes(self) -> list[str]:
        """The codes of the reasons, each once."""
        return list(dict.fromkeys(reason.code for reason in self.reasons))


class GateError(Exception):
    """The gate could not be reached, or refused a request that is not a call."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Refused(Exception):
    """A call was not allowed, or its result is withheld. The text is meant for the model."""

    def __init__(self, verdict: Verdict, ran: bool = False) -> None:
        super().__init__(verdict, ran)
        self.verdict = verdict
        self.ran = ran

    def __str__(self) -> str:
        verdict = self.verdict
        if self.ran:
            lines = ["The tool ran, but Groundwall withheld its result. Do not repeat the call."]
        elif verdict.decision == "review":
            lines = [
                f"Groundwall is holding this call for a person (hold {verdict.hold})."
                " Repeat the same call once it has been approved."
            ]
        else:
            lines = ["Groundwall refused this call."]
        lines += [f"{reason.code}: {reason.message}" for reason in verdict.reasons]
        if verdict.suggestions:
            lines.append("Tools that fit the user's request: " + ", ".join(verdict.suggestions))
        return "\n".join(lines)
