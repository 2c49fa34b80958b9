#!/bin/sh
# Installs what is missing, and says so: setup.sh run | develop | test. Each level includes those before it.
set -eu
cd "$(dirname "$0")/.."
level=$1
python=${PYTHON:-python3}

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# system_install WHAT DEBIAN_PACKAGES FEDORA_PACKAGES HOMEBREW_PACKAGES
# shellcheck disable=SC2086
system_install() {
    echo "Installing $1."
    if has apt-get; then
        [ -n "${updated:-}" ] || as_root apt-get update -qq
        updated=yes
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $2 >/dev/null
    elif has dnf; then
        as_root dnf install -q -y $3
    elif has brew; then
        brew install $4
    else
        echo "There is no apt-get, dnf or brew here. Install $1 yourself (Debian: $2), and run this again." >&2
        exit 1
    fi
}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "reportgen needs Python 3.11 or later. Name one with PYTHON=, as in: make demo PYTHON=python3.12" >&2
    exit 1
fi
if [ ! -x .venv/bin/pip ]; then
    "$python" -c 'import ensurepip' 2>/dev/null || system_install "Python's venv module" python3-venv python3 python
    echo "Creating the environment .venv."
    "$python" -m venv .venv
fi

if [ "$level" = run ]; then target=. stamp=.venv/installed; else target='.[dev,sign]' stamp=.venv/installed-dev; fi
if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing reportgen and its Python packages into .venv."
    .venv/bin/pip install --quiet --disable-pip-version-check --editable "$target"
    cp pyproject.toml "$stamp"
fi
[ "$level" = develop ] && exit

# Without HarfBuzz's subsetter, PDFs are slower to make and not the same from one run to the next.
if ! .venv/bin/python -c 'from weasyprint.text.ffi import harfbuzz_subset as s; assert s' >/dev/null 2>&1 || ! has fc-list; then
    system_install "Pango, which WeasyPrint needs" \
        "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fontconfig fonts-dejavu-core" \
        "pango fontconfig dejavu-sans-fonts" pango
fi
[ "$level" = run ] && exit

has git || system_install "git, for the tests" git git git
[ -n "$(fc-list :lang=ka)" ] ||
    system_install "a font with other scripts, for the PDF tests" fonts-dejavu-core dejavu-sans-fonts "--cask font-dejavu"
has pdftotext || system_install "Poppler, to read PDFs in tests" poppler-utils poppler-utils poppler
has chromium || has chromium-browser || has google-chrome || [ -d "/Applications/Google Chrome.app" ] ||
    system_install "Chromium, for the browser tests" chromium chromium "--cask google-chrome"
if [ ! -x .tools/bin/verapdf ] || [ ! -x .tools/bin/actionlint ]; then
    echo "Installing veraPDF and actionlint from conda-forge into .tools."
    .venv/bin/python scripts/conda_install.py "$PWD/.tools" verapdf actionlint
fi
