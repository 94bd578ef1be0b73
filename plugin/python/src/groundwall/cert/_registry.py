"""The exported registry."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._canonical import hash_of, sha256


@dataclass(frozen=True)
class Tool:
    """One accepted definition, with the text on which lexical evidence rests."""

    behavior_hash: str
    name: str
    description: str
    aliases: list[str]
    tags: list[str]


class Registry:
    """The JSON that `groundwall cert registry` printed. Its version is computed again, not trusted."""

    def __init__(self, exported: Mapping[str, Any]) -> None:
        if exported.get("version") != 1:
            raise ValueError("not an exported registry of format 1")
        self._tools: dict[str, list[Tool]] = {}
        try:
            lines = "".join(self._add(entry) + "\n" for entry in exported["tools"])
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"not an exported registry: {error!r}") from None
        self.version = sha256(lines.encode())
        if self.version != exported.get("registry_version"):
            raise ValueError("the tools do not have the stated registry_version: the file was changed")

    def _add(self, entry: Mapping[str, Any]) -> str:
        definition, review, behavior = entry["definition"], entry["review"], entry["behavior_hash"]
        name, description = definition["name"], definition.get("description")
        tool_id = f"{entry['server']}/{name}"
        text = description if isinstance(description, str) else ""
        tool = Tool(behavior, name, text, review.get("aliases", []), review.get("tags", []))
        self._tools.setdefault(tool_id, []).append(tool)
        return hash_of([tool_id, hash_of(definition), behavior, review, entry["unconfirmed"]])
