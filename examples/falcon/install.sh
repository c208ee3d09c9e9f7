#!/usr/bin/env bash
# Installs falcon-mcp into the cache folder.
set -euo pipefail
cache=${WIRETRIAL_CACHE:-$HOME/.cache/wiretrial}

apt_install() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

pins=(falcon-mcp==0.20.0 crowdstrike-falconpy==1.6.6 mcp==1.30.0 python-dotenv==1.2.4)
stamp=$cache/falcon/.installed # written last, so an interrupted install starts again
if [ "$(cat "$stamp" 2>/dev/null)" != "${pins[*]}" ]; then
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  python3 -m venv --clear "$cache/falcon"
  "$cache/falcon/bin/python" -m pip install --quiet --disable-pip-version-check "${pins[@]}"
  echo "${pins[*]}" >"$stamp"
fi
