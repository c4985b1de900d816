# shellcheck shell=bash
# Set-up that the scripts here share: packages, the CUDA toolkit, and building Kiln.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034
{
    build_packages=(gcc g++ libc6-dev cmake ninja-build llvm-22-dev libyaml-dev zlib1g-dev libzstd-dev)
    test_packages=(libcriterion-dev clang-22 libclang-rt-22-dev make git pkg-config dpkg-dev file gdb
        python3 python3-dev python3-venv python3-numpy python3-scipy python3-mpmath python3-skimage python3-yaml
        python3-jsonschema libdlpack-dev mpich libmpich-dev
        qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
}

say() {
    printf '==> %s\n' "$*"
}

fail() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        sh -c "$1"
    elif command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; then
        sudo sh -c "$1"
    elif [ -t 0 ]; then
        say "That needs root's password."
        su root -c "PATH=\$PATH:/usr/sbin:/sbin; $1"
    else
        return 1
    fi
}

# Installs those of the Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian, so nothing is installed. Kiln expects the likes of: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0

    say "About to install these Debian packages: ${missing[*]}"
    local install="apt-get install -y --no-install-recommends ${missing[*]}"
    # One unreachable source makes the update fail, though the others may be enough.
    as_root "apt-get update -qq; DEBIAN_FRONTEND=noninteractive $install -qq" ||
        fail "could not install them. Have root run this, and try again:
    apt-get update && $install
On Debian 12, the LLVM 22 packages come from the bookworm-security suite."
}

# Usage: has_toolkit FOLDER. Asks the compiler that was built there.
has_toolkit() {
    [[ ! $("$1/bin/kiln" doctor) =~ (ptxas|libdevice)\ +not\ found ]]
}

explain_missing_toolkit() {
    say "There is no CUDA toolkit here, so $1."
    say "It is at https://developer.nvidia.com/cuda-downloads; if you have one, set CUDA_PATH."
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        fail "this failed: $*"
    }
}

# Usage: build_kiln FOLDER [CMAKE_OPTION...]
build_kiln() {
    local folder=$1 generator=(-G Ninja)
    shift
    [ ! -f "$folder/CMakeCache.txt" ] || generator=()
    say "Building in $folder"
    quietly cmake -S "$root" -B "$folder" "${generator[@]}" "$@"
    if [ -t 1 ]; then
        cmake --build "$folder" --parallel "$(nproc)"
    else
        quietly cmake --build "$folder" --parallel "$(nproc)"
    fi
}

# Usage: once FOLDER WHAT COMMAND... Runs the command afresh, unless it has made that folder before.
once() {
    local folder=$1 what=$2
    shift 2
    [ "$(cat "$folder/made-by" 2>/dev/null)" != "$*" ] || return 0
    say "About to install $what in $folder"
    rm -rf "$folder"
    quietly "$@"
    printf '%s\n' "$*" >"$folder/made-by"
}

# Usage: make_environment FOLDER REQUIREMENT...
make_environment() {
    /usr/bin/python3 -m venv "$1" && "$1/bin/pip" install --disable-pip-version-check "${@:2}"
}

# Usage: need_wheel_tools FOLDER
need_wheel_tools() {
    once "$1" "auditwheel and patchelf" make_environment "$1" 'pip>=23.1' 'auditwheel>=6.2' patchelf
}

# Usage: need_wheels FOLDER. What building and installing the wheel asks for, so that its test needs
# no network. They go beside the tools.
need_wheels() {
    need_wheel_tools "$1"
    once "$1/wheels" "the packages that kilnc[cuda] needs" "$1/bin/pip" download --dest "$1/wheels" \
        scikit-build-core numpy 'nvidia-cuda-nvcc==13.0.*' 'nvidia-nvvm==13.0.*'
}

# Usage: need_torch FOLDER. Debian 12's is too old. conda-forge's build for the CPU is a download of
# 150 MB, and PyPI's, which brings CUDA's libraries, one of 3 GB.
need_torch() {
    if command -v micromamba >/dev/null; then
        once "$1" "PyTorch from conda-forge" micromamba create --yes --prefix "$1" \
            --override-channels --channel conda-forge 'pytorch=2.10.0=cpu_generic*' python=3.12 numpy
    else
        once "$1" "PyTorch from PyPI" make_environment "$1" torch==2.10.0 numpy
    fi
}
