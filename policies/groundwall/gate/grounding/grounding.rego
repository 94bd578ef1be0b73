package groundwall.gate.grounding

import data.groundwall.gate.finding

findings contains finding.deny("UNAVAILABLE", "ground", "no matcher is built in")

evidence := {"mode": "none", "confidence": 0}

suggestions := []
