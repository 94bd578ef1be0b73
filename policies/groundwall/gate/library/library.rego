package groundwall.gate.library

findings := set()

deep_findings := set()

result_findings := set()

claims := set()

freeze := false
