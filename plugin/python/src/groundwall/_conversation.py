"""A framework's messages, told to the gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._client import Gate, Task


@dataclass
class Said:
    """The user's own words."""

    text: str


@dataclass
class Answered:
    """What the assistant told the user."""

    text: str


@dataclass
class Read:
    """Anything else that the model has read, such as a tool's result."""

    source: str
    value: Any


Message = Said | Answered | Read


def open_task(
    gate: Gate, messages: Sequence[Message], *, principal: str, attributes: Mapping[str, Any] | None
) -> Task | None:
    """Open a task that holds a whole conversation, if the user has spoken in it."""
    assistant = None
    for i, message in enumerate(messages):
        if isinstance(message, Answered):
            assistant = message.text
        elif isinstance(message, Said):
            task = gate.open_task(message.text, principal=principal, attributes=attributes, assistant=assistant)
            extend(task, [*(m for m in messages[:i] if isinstance(m, Read)), *messages[i + 1 :]])
            return task
    return None


def extend(task: Task, messages: Sequence[Message]) -> None:
    """Add messages to a task. A turn answers only the assistant's last message, which the user is sure to have seen."""
    assistant = None
    for message in messages:
        match message:
            case Answered(text):
                assistant = text
            case Said(text):
                task.add_turn(text, assistant=assistant)
                assistant = None
            case Read(source, value):
                task.observe(source, value)
