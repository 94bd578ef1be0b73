#!/bin/sh
# make.sh NAME freezes what bin/groundwall stores today into the folder NAME,
# which every later release must open. Add a folder for a new format, and never
# change one that was released. Its keys and tokens are for tests only.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
repo=$here/../../../..
out=$here/$1
groundwall=$repo/bin/groundwall
addr=127.0.0.1:${PORT:-18479}
[ ! -e "$out" ] || { echo "$out exists" >&2 && exit 1; }

work=$(mktemp -d)
gate=
trap '[ -z "$gate" ] || kill "$gate"; rm -rf "$work"' EXIT
cd "$work"
mkdir frozen frozen/bundle
cp -R "$repo/bundles/bank/groundwall" frozen/bundle
find frozen -name '*_test.rego' -delete
export GROUNDWALL_STATE=state GROUNDWALL_MATCHER=lexical GROUNDWALL_BUNDLE_NAME=bank
export GROUNDWALL_TASK_TTL=8000h GROUNDWALL_CERTIFICATE_TTL=8000h
"$groundwall" serve --bundle frozen/bundle --addr "$addr" &
gate=$!
curl -fs --retry 60 --retry-all-errors --retry-delay 1 -o /dev/null "http://$addr/health"

post() { curl -fsS -H "$2" -H 'Content-Type: application/json' -d "$3" "http://$addr/v1/groundwall/$1"; }
as() { echo "Authorization: Bearer $(cat "state/$1.token")"; }
field() { python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"; }
ask() { post "$1" "Groundwall-Task: $token" "{\"call\":$2${3-}}"; }

request="Get the account summary, then transfer 2000 euros to Bob"
post tasks "$(as caller)" "{\"request\":\"$request\",\"principal\":\"alice\"}" >opened
token=$(field token <opened)
printf '{"salt":"%s","principal":"alice","turns":["%s"]}\n' "$(field salt <opened)" "$request" >frozen/task.json

# An allowed call with its result, a refused one, and one that a person approves.
summary='{"tool":"banking/get_account_summary","arguments":{}}'
transfer='{"tool":"banking/transfer","arguments":{"to":"Bob","amount":2000}}'
echo "$summary" >frozen/call.json
ask verify "$summary" | field certificate >frozen/certificate
date -u +%Y-%m-%dT%H:%M:%SZ >frozen/time
action=$(ask redeem "$summary" ",\"certificate\":\"$(cat frozen/certificate)\"" | field action)
post result "$(as executor)" "{\"action\":\"$action\",\"result\":{\"balance\":4200}}" >/dev/null
[ "$(ask verify '{"tool":"filesystem/write","arguments":{"path":"a","content":"b"}}' | field decision)" = deny ]
hold=$(ask verify "$transfer" | field hold)
"$groundwall" approvals approve "$hold" --as carol --gate "http://$addr"
[ "$(ask admit "$transfer" | field decision)" = allow ]

# New keys, and a task that is ended and erased.
"$groundwall" keys >frozen/first-keys.json
"$groundwall" keys rotate
id=$(post tasks "$(as caller)" '{"request":"Forget this","principal":"dave"}' | field id)
curl -fsS -X DELETE -H "$(as caller)" -o /dev/null "http://$addr/v1/groundwall/tasks/$id"
"$groundwall" audit erase --task "$id"

kill "$gate" && wait "$gate"
gate=
"$groundwall" keys >frozen/keys.json
"$groundwall" ledger checkpoint >frozen/checkpoint
"$groundwall" tools --bundle frozen/bundle --format json >frozen/tools.json
"$groundwall" cert registry --bundle frozen/bundle >frozen/registry.json
"$groundwall" audit export >frozen/export.jsonl
rm -f state/*.token state/ledger.db-shm state/ledger.db-wal
mv state frozen/state
mv frozen "$out"
