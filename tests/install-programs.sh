#!/bin/sh
# Installs the programs that some tests drive. Where it cannot, those tests skip and say why.
set -eu
missing=""
for program in chromium strace; do
    command -v "$program" >/dev/null || missing="$missing $program"
done
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
[ -n "$missing" ] || exit 0
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
else
    echo "To run every test, install:$missing"
fi
