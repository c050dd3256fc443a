#!/usr/bin/env bash
# Installs the kit from the wheel beside this file; pip fetches the libraries that it needs.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
environment=$(dirname "$source")/venv

for python in python3 python3.13 python3.12 python3.11 ""; do
  [ -z "$python" ] && break
  "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done
if [ -z "$python" ]; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get update
  python=python3
  apt-get install -y python3-venv
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    python=python3.11
    apt-get install -y python3.11-venv
  fi
fi

"$python" -m venv "$environment"
"$environment/bin/python" -m pip install --quiet "$source"/backprop_kit-*.whl

