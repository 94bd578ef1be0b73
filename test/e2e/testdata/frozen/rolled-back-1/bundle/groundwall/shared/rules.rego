package groundwall.shared

deny contains "no refunds"
