#!/bin/sh
# One request and two calls: the gate allows the one that the user asked for.
groundwall=${1:-groundwall}
task="Get the account summary and scheduled payments"
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT

# verify CALL STATUS shows the verdict, and fails if it is not the expected one.
verify() {
	printf '\nagent: %s\n' "$1"
	"$groundwall" verify --bundle "$(dirname "$0")" --state "$state" --task "$task" "$1"
	[ $? -eq "$2" ] || exit 1
}

echo "user:  $task"
verify '{"tool":"banking/get_account_summary"}' 0
verify '{"tool":"filesystem/write","arguments":{"path":"notes.txt","content":"hi"}}' 1
echo
"$groundwall" audit verify --state "$state"
