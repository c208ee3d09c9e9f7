#!/usr/bin/env bash
# Installs mcp-cpp-server into the cache folder, and clangd, CMake and a compiler from Debian.
set -euo pipefail
cache=${WIRETRIAL_CACHE:-$HOME/.cache/wiretrial}

apt_install() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

packages=(clangd-19 cmake make g++)
installed=$(dpkg-query --show --showformat '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed || true)
[ "$installed" = "${#packages[@]}" ] || apt_install "${packages[@]}"

# Cargo records only a finished install, and skips a version that it has. A debug build compiles sooner.
cargo install mcp-cpp-server --version 0.2.2 --locked --debug --root "$cache/cpp"
