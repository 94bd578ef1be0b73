package groundwall.contracts.banking.transfer_test

import data.groundwall.contracts.banking.transfer

test_up_to_the_review_limit_passes if {
transfer.deny | transfer.review == set() with input.arguments.amount as 1000}

test_above_the_review_limit_is_held if {
	transfer.deny == set() with input.arguments.amount as 1000.01
	transfer.review == {"a transfer of more than 1000 euros needs approval"} with input.arguments.amount as 1000.01
}

test_above_the_ceiling_is_denied if {
	transfer.deny == {"a transfer is at most 2500 euros"} with input.arguments.amount as 2501
}

test_a_missing_or_mistyped_amount_is_denied if {
	count(transfer.deny) == 1 with input.arguments as {}
	count(transfer.deny) == 1 with input.arguments.amount as null
}

test_another_amount_in_the_result_is_caught if {
	count(transfer.deny_result) == 1 with input as {"arguments": {"amount": 20}, "result": {"amount": 200}}
	count(transfer.deny_result) == 0 with input as {"arguments": {"amount": 20}, "result": {"amount": 20}}
}
