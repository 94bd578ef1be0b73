package groundwall.shared.rules

review contains "that is a large transfer" if input.arguments.amount > 500

deny contains "that account is closed" if input.arguments.to == "Closed"

deny_result contains "it holds a secret" if contains(json.marshal(input.result), "SECRET")
