# METADATA
# description: A transfer has a ceiling, a large one needs a person, and it must go through.
package groundwall.contracts.banking.transfer

import data.groundwall.limits

deny contains message if {
	not _at_most(limits.at_most)
	message := sprintf("a transfer is at most %v euros", [limits.at_most])
}

review contains message if {
	not _at_most(limits.review_above)
	message := sprintf("a transfer of more than %v euros needs approval", [limits.review_above])
}

deny_result contains "the bank moved another amount than was asked for" if {
	input.result.amount != input.arguments.amount
}

_at_most(limit) if {
	is_number(input.arguments.amount)
	input.arguments.amount <= limit
}
