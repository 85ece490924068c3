#!/bin/bash
# Makes `micropython` available to the tests and the simulator. Usage: get-micropython.sh BIN_FOLDER
set -euo pipefail
bin=$(realpath "${1:?Name the folder for the program, such as .venv/bin}")
if PATH=$bin:$PATH micropython -c pass 2>/dev/null; then exit; fi

as_root() { if ((EUID)); then sudo "$@"; else "$@"; fi; }
as_root apt-get update -qq
if apt-cache show micropython 2>/dev/null | grep '^Version' >/dev/null; then
    as_root apt-get install -y -qq --no-install-recommends micropython
    exit
fi

# Debian 12 has no package. Unpack Debian 13's, with the C library that it needs, and leave the system's alone.
as_root apt-get install -y -qq --no-install-recommends mmdebstrap debian-archive-keyring
unpacked=$(mktemp -d)
trap 'as_root rm -rf "$unpacked"' EXIT
chmod 755 "$unpacked"
as_root mmdebstrap --quiet --variant=extract --include=micropython trixie "$unpacked/root"
home=$(realpath "$bin/../lib")/micropython
mkdir -p "$home"
cp -dR "$unpacked"/root/usr/lib/*-linux-gnu/*.so* "$unpacked/root/usr/bin/micropython" "$home"
printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$home"/ld-linux* "$home" "$home/micropython" >"$bin/micropython"
chmod +x "$bin/micropython"
"$bin/micropython" -c pass
