#!/usr/bin/env bash
# Builds tieout for action.yml. `describe` names the folder and its cache key, and `install` fills the folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
folder=$RUNNER_TEMP/tieout-installed

case $1 in
describe)
    # An action is downloaded without its history, and a branch's name does not say what it holds.
    sources=$(find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort | tr '\n' '\0' | xargs -0 cksum |
        git hash-object --stdin)
    # shellcheck disable=SC2154 # Set by GitHub's runners. A binary needs the C library that it was built on.
    printf '%s\n' "folder=$folder" "binary=$folder/bin/tieout" \
        "key=tieout-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$sources" >>"$GITHUB_OUTPUT"
    ;;
install)
    version=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)
    rustup toolchain install "$version" --profile minimal --no-self-update
    rustup run "$version" cargo install --locked --path crates/tieout-cli --root "$folder" \
        --target-dir "$RUNNER_TEMP/tieout-build"
    rm -rf "$RUNNER_TEMP/tieout-build"
    ;;
esac
