#!/bin/sh
# Installs the programs that some tests drive. Where it cannot, those tests skip and say why.
set -eu
# rclone is the S3, WebDAV and SFTP server. Debian 12's is too old for S3. OpenSSH is for hosts' certificates.
if [ ! -e .venv/programs/bin/sshd ]; then
    micromamba create -y -q -p "$PWD/.venv/programs" -c conda-forge rclone openssh ||
        echo "To run every test, install rclone 1.65 and OpenSSH"
fi
missing=""
for program in chromium strace; do
    command -v "$program" >/dev/null || missing="$missing $program"
done
[ -e /usr/sbin/apache2 ] || missing="$missing apache2-bin"
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
[ -n "$missing" ] || exit 0
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
else
    echo "To run every test, install:$missing"
fi
