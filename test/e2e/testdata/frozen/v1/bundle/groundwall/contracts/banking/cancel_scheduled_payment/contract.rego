# METADATA
# description: Look before you cancel.
package groundwall.contracts.banking.cancel_scheduled_payment

deny contains "look at the scheduled payments first, with get_account_summary" if {
	not groundwall.called({"tool": "banking/get_account_summary", "outcome": "ok"})
}
