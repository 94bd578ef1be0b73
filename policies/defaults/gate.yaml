# How much evidence a call needs: balanced, strict or off.
grounding: balanced

# Give a proxy's client that brings no task a history for its connection, and
# judge its calls by what the agent has read. "groundwall adopt" turns this on.
connection_history: false

# Record what would have happened, and let every call through.
shadow: false

# The two causes of NOT_SELECTED.
checks:
  allowed_tools: true
  selected: true

# Which reviews the user's own confirmation settles: those of grounding, or any.
user_confirms: grounding

# Budgets that several tools share.
budgets: []

# Other roots of data and Rego that contracts use.
roots: []

# The bundle brings its own groundwall/gate, from "groundwall init --eject".
ejected: false
