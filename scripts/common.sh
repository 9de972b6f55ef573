# shellcheck shell=bash
# Shared by the scripts here and .ci/run, which source it from the top of the checkout.

# shellcheck disable=SC2034 # Read by the scripts that source this.
cache=${TIEOUT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tieout}

fail() {
    printf '%s\n' "$@" >&2
    exit 2
}

has() {
    command -v "$1" >/dev/null
}

need_rust() {
    if ! has cargo && [[ -x ${CARGO_HOME:-$HOME/.cargo}/bin/cargo ]]; then
        PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    fi
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    if ! has cargo || ! found=$(rustc --version | cut -d ' ' -f 2); then
        fail "Rust $wanted or later is needed: install it from https://rustup.rs"
    fi
    printf '%s\n' "$wanted" "$found" | sort -C -t . -k 1,1n -k 2,2n ||
        fail "Rust $wanted or later is needed, and this is $found: run 'rustup update stable'"
    local compiler=${CC:-cc}
    has "${compiler%% *}" || fail "A C compiler is needed, for zstd and mimalloc:" \
        "  Debian, Ubuntu: apt-get install build-essential" \
        "  Fedora:         dnf install gcc" \
        "  macOS:          xcode-select --install"
}

# Fails where there is no apt or we are not root; it never asks for a password.
apt_install() {
    has apt-get && [[ $(id -u) == 0 ]] || return 1
    apt-get update -qq >&2 || true
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >&2
}

# make_venv FOLDER REQUIREMENTS. Remakes it when the requirements or Python have changed.
make_venv() {
    local folder=$1 requirements=$2 wanted
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
        fail "Python 3.11 or later is needed, as python3."
    wanted=$(python3 --version && cat "$requirements")
    if [[ -x $folder/bin/python && $(cat "$folder/made-from" 2>/dev/null) == "$wanted" ]]; then
        return
    fi
    python3 -m venv --clear "$folder" ||
        fail "Python's venv module is needed. On Debian and Ubuntu: apt-get install python3-venv"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements"
    # Written last, so that an install that was cut short is done again.
    printf '%s\n' "$wanted" >"$folder/made-from"
}

# Prints the dev binary's path. The tests' own build is asked for, so that nothing compiles twice.
dev_binary() {
    cargo test --workspace --locked --no-run --message-format json-render-diagnostics | python3 -c '
import json, sys

for message in map(json.loads, sys.stdin):
    target = message.get("target", {})
    if (target.get("name"), target.get("kind")) == ("tieout", ["bin"]) and not message["profile"]["test"]:
        print(message["executable"])
'
}
