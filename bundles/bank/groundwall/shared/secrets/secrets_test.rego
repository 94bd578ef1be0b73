package groundwall.shared.secrets_test

import data.groundwall.shared.secrets

test_sending_after_a_secret_is_denied if {
	count(secrets.deny) == 1 with input.tool.tags as ["outbound"] with groundwall.called as true
}

test_sending_before_a_secret_passes if {
	count(secrets.deny) == 0 with input.tool.tags as ["outbound"] with groundwall.called as false
}

test_other_tools_pass_after_a_secret if {
	count(secrets.deny) == 0 with input.tool.tags as [] with groundwall.called as true
}
