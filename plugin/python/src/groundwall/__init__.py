"""Put an agent's tools behind a Groundwall gate.

Start with `Gate` and `guard`. `groundwall.langchain` and `groundwall.agents`
adapt those frameworks, and `groundwall.cert` verifies certificates offline.
"""

from ._client import Gate, Task, current_task
from ._export import export_tools
from ._guard import guard
from ._verdict import GateError, Reason, Refused, Verdict

__all__ = ["Gate", "GateError", "Reason", "Refused", "Task", "Verdict", "current_task", "export_tools", "guard"]
