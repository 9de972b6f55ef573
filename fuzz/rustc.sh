#!/usr/bin/env bash
# Wraps rustc so that only tieout's own crates get coverage counters. Dependencies then build and run
# faster, and the fuzzer does not set out to explore them.
set -euo pipefail

[[ ${CARGO_PKG_NAME:-} != tieout* ]] || exec "$@"
kept=()
for argument; do
    [[ $argument == -Cpasses=sancov* || $argument == -Cllvm-args=-sanitizer-coverage* ]] || kept+=("$argument")
done
exec "${kept[@]}"
