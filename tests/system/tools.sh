# shellcheck shell=bash
# What boot.sh and arm.sh share. They keep the systems that they unpack, so that a second run is quick.
set -euo pipefail
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=/var/cache/sigstation-tests
((EUID == 0)) || { echo "This needs root." >&2; exit 2; }
mkdir -p "$work"

need() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "$@"
}

# debian NAME SUITE MMDEBSTRAP_OPTION...
debian() {
    [[ -d $work/$1 ]] && return
    rm -rf --one-file-system "$work/$1.new"
    mmdebstrap --quiet "${@:3}" "$2" "$work/$1.new"
    mv "$work/$1.new" "$work/$1"
}

# wheels MACHINE PYTHON
wheels() { "$project/systemd/wheels.sh" "$work/wheels-$1" "$1" "$2" >/dev/null; }
