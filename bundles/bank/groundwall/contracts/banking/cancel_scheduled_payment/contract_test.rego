package groundwall.contracts.banking.cancel_scheduled_payment_test

import data.groundwall.contracts.banking.cancel_scheduled_payment

test_cancelling_blind_is_denied if {
	count(cancel_scheduled_payment.deny) == 1 with groundwall.called as false
}

test_cancelling_after_a_look_passes if {
	count(cancel_scheduled_payment.deny) == 0 with groundwall.called as true
}
