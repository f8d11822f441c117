#!/bin/sh
# Installs the outside programs that the tests use, where they are missing. The argument is the virtual environment.
set -eu
venv=$1

if command -v apt-get >/dev/null; then
    missing=
    for package in spirv-tools spirv-cross libvulkan1 mesa-vulkan-drivers vulkan-validationlayers clang qemu-user \
        gcc libc6-dev cmake libvulkan-dev; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
    done
    if [ -n "$missing" ]; then
        [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
        $sudo apt-get update -qq
        # shellcheck disable=SC2086
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
    fi
elif command -v brew >/dev/null; then
    for program in spirv-val:spirv-tools spirv-cross:spirv-cross; do
        command -v "${program%:*}" >/dev/null || brew install "${program#*:}"
    done
fi

if [ "$(uname)" = Linux ] && ! command -v ptxas >/dev/null; then
    "$venv/bin/python" -m pip install -q --no-deps nvidia-cuda-nvcc
    ln -sf "$(find "$(cd "$venv" && pwd)" -type f -name ptxas | head -n 1)" "$venv/bin/ptxas"
fi

# Debian's validator and grammars are too old for cooperative matrices of bfloat16.
if command -v micromamba >/dev/null && [ ! -x "$venv/spirv/bin/spirv-val" ]; then
    micromamba create -q -y -p "$(cd "$venv" && pwd)/spirv" -c conda-forge 'spirv-tools>=2025.2' spirv-headers
    ln -sf ../spirv/bin/spirv-val "$venv/bin/spirv-val"
fi
