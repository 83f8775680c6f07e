#!/bin/sh
# Install those of the named Debian packages that are missing. On other systems, say what to install.
set -eu

program_of() {
    case $1 in
        xvfb) echo Xvfb ;;
        glslang-tools) echo glslangValidator ;;
        xdotool | chromium | g++) echo "$1" ;;
    esac
}

missing=""
if ! command -v apt-get >/dev/null; then
    for package; do
        program=$(program_of "$package")
        [ -z "$program" ] || command -v "$program" >/dev/null || missing="$missing $program"
    done
    [ -z "$missing" ] || echo "Not found, so what uses them will fail:$missing" >&2
    echo "On Debian this step installs: $*. Here, 'shaderfit doctor' says whether OpenGL works." >&2
    exit 0
fi

for package; do
    program=$(program_of "$package")
    [ -n "$program" ] && command -v "$program" >/dev/null && continue
    dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
sudo=""
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || { echo "As root, run: apt-get install$missing" >&2; exit 1; }
    sudo=sudo
fi
# One unreachable source makes `update` fail, though the packages may come from another.
$sudo apt-get update -qq || true
# Debian's relatives lack some of these names, and one unknown name would stop apt-get from installing any.
offered=""
for package in $missing; do
    if LC_ALL=C apt-cache policy "$package" | grep -q 'Candidate: [0-9]'; then
        offered="$offered $package"
    else
        echo "apt-get does not offer $package, so what uses it will fail." >&2
    fi
done
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $offered >/dev/null
