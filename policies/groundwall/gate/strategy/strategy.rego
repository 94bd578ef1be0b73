package groundwall.gate.strategy

runs := {"contract", "ground", "deep"}
