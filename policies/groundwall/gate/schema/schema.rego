# METADATA
# description: Do the arguments fit the pinned JSON Schema? The host validates them.
package groundwall.gate.schema

import data.groundwall.gate.finding

findings contains finding.deny("SCHEMA", "schema", message) if some message in input.schema_errors
