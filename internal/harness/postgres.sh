#!/bin/sh
# postgres.sh PORT runs a throwaway PostgreSQL on the loopback address.
# It reads "start" and "crash", a line each, and answers each with "done".
# When its input ends it stops the server and removes its files, so that even
# a test that is killed leaves nothing behind.
set -eu
port=$1
for bin in /usr/lib/postgresql/*/bin; do
	PATH=$bin:$PATH
done
if ! command -v initdb >/dev/null; then
	echo missing
	exit
fi

dir=$(mktemp -d /tmp/groundwall-postgres.XXXXXX)
cd "$dir"
as=
if [ "$(id -u)" = 0 ]; then # the server refuses to run as root
	chown postgres .
	as="setpriv --reuid=postgres --regid=postgres --clear-groups"
fi
crash() { $as pg_ctl -s -D data -m immediate stop; }
trap '[ ! -e data/postmaster.pid ] || crash; rm -rf "$dir"' EXIT
trap exit INT TERM PIPE

$as initdb -D data -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
while read -r command; do
	case $command in
	start) $as pg_ctl -s -D data -l log -t 120 -o "-h 127.0.0.1 -p $port -k ''" start </dev/null >&2 || { cat log >&2 && exit 1; } ;;
	crash) crash ;;
	esac
	echo "done"
done
