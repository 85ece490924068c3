#!/bin/bash
# Runs the wheels that a Pi would install under qemu, and compares their results with this machine's.
# Usage: arm.sh [FOLDER of WRITER/genuine and WRITER/forged]...; generated signatures are always included.
# shellcheck source=tests/system/tools.sh
source "$(dirname "$0")/tools.sh"
need mmdebstrap qemu-user-static
debian arm64 bookworm --variant=extract --arch=arm64 --skip=check/qemu --include=python3,libstdc++6,zlib1g,libc6
wheels aarch64 3.11
root=$work/arm64

# LiteRT crashes unless this describes an Arm processor. It is a Pi 4's.
mkdir -p "$root/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor\t: %s\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n' "$core"
    printf 'CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n'
done >"$root/proc/cpuinfo"

# Both sides run the same wheel of the station, so nothing but the processor and its libraries differs.
python=$project/.venv/bin/python
run=$(mktemp -d "$work/run-XXXXXX")
trap 'rm -rf "$run"' EXIT
mapfile -t platforms < <(printf -- '--platform=manylinux%s_aarch64\n' 2014 _2_{17..36})
install=("$python" -m pip --quiet --disable-pip-version-check install --root-user-action=ignore --no-compile --no-index)
"${install[@]}" --find-links "$work/wheels-aarch64" --only-binary :all: "${platforms[@]}" --python-version 3.11 \
    --target "$run/arm" "signature-station[tflite]"
"${install[@]}" --no-deps --target "$run/here" "$work"/wheels-aarch64/signature_station-*.whl

script=$project/tests/system/portable.py
export OPENBLAS_NUM_THREADS=1
PYTHONPATH=$run/here "$python" "$script" record "$run/cases" "$@"
env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONHOME="$root/usr" PYTHONPATH="$run/arm" \
    qemu-aarch64-static -cpu cortex-a72 -L "$root" "$root/usr/bin/python3.11" "$script" compare "$run/cases"
