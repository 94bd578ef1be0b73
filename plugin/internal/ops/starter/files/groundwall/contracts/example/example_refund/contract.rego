package groundwall.contracts.example.example_refund

# Say what is acceptable, then negate it, so that a missing value is refused too.
review contains "a refund of more than 100 needs approval" if not _small

_small if {
	is_number(input.arguments.amount)
	input.arguments.amount <= 100
}
