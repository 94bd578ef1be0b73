package groundwall.contracts.example.example_refund_test

import data.groundwall.contracts.example.example_refund

test_a_small_refund_passes if {
	count(example_refund.review) == 0 with input.arguments.amount as 100
}

test_a_large_refund_is_held if {
	count(example_refund.review) == 1 with input.arguments.amount as 101
}
