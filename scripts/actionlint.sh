# shellcheck shell=bash
# actionlint, which checks the workflows. Source it after scripts/common.sh.

actionlint_version=1.7.12

# Puts actionlint on PATH, after installing it into the cache if it is not there.
need_actionlint() {
    ! has actionlint || return 0
    # shellcheck disable=SC2154 # Set by scripts/common.sh.
    local folder=$cache/actionlint
    if [[ ! -x $folder/bin/actionlint || $(cat "$folder/version" 2>/dev/null) != "$actionlint_version" ]]; then
        rm -rf "$folder"
        actionlint_from_conda "$folder" || actionlint_from_release "$folder" ||
            fail "actionlint is needed, and it could not be installed." \
                "Get it from https://github.com/rhysd/actionlint/releases, and put it on PATH."
        # Written last, so that an install that was cut short is done again.
        echo "$actionlint_version" >"$folder/version"
    fi
    PATH=$PATH:$folder/bin
}

actionlint_from_conda() {
    has micromamba &&
        micromamba create --yes --quiet --prefix "$1" -c conda-forge "actionlint=$actionlint_version" >&2
}

actionlint_from_release() {
    local system processor
    system=$(uname -s | tr '[:upper:]' '[:lower:]')
    case $(uname -m) in
    x86_64) processor=amd64 ;;
    aarch64 | arm64) processor=arm64 ;;
    *) return 1 ;;
    esac
    local archive=actionlint_${actionlint_version}_${system}_$processor.tar.gz
    mkdir -p "$1/bin" &&
        curl --fail --silent --show-error --location \
            "https://github.com/rhysd/actionlint/releases/download/v$actionlint_version/$archive" |
        tar -xz -C "$1/bin" actionlint
}
