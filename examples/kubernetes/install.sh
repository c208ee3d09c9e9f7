#!/usr/bin/env bash
# Installs a control plane, kubectl and mcp-server-kubernetes into the cache folder.
set -euo pipefail
cache=${WIRETRIAL_CACHE:-$HOME/.cache/wiretrial}

apt_install() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

# once FOLDER COMMAND...: runs the command on a new folder, unless it has run to its end there.
once() {
  local folder=$cache/$1
  shift
  [ "$(cat "$folder/.installed" 2>/dev/null)" != "$*" ] || return 0
  rm -rf "$folder"
  "$@" --prefix "$folder"
  echo "$*" >"$folder/.installed"
}

command -v micromamba >/dev/null || { echo "Install micromamba first: https://mamba.readthedocs.io" >&2; exit 1; }
command -v openssl >/dev/null || apt_install openssl
mkdir -p "$cache"
once kubernetes micromamba create --quiet --yes --override-channels --channel conda-forge \
  etcd=3.4.16 kubernetes-server=1.34.3 kubernetes-client=1.34.3
once mcp-server-kubernetes npm install --ignore-scripts --no-audit --no-fund --save-exact mcp-server-kubernetes@4.1.7
