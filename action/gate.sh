#!/usr/bin/env bash
# Runs tieout for action.yml, writes the job summary and the outputs, and exits as tieout did.
set -euo pipefail

# GitHub drops a summary of over 1 MiB.
summary_bytes=1000000
work=$(mktemp -d "$RUNNER_TEMP/tieout.XXXXXX")

# One flag to a line. All that follows its first space is its value.
add_flags() {
    local line with_value='^(--?[[:alnum:]-]+)[[:space:]]+(.*)$'
    while read -r line; do
        line=${line%$'\r'}
        if [[ $line =~ $with_value ]]; then
            arguments+=("${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}")
        elif [[ -n $line ]]; then
            arguments+=("$line")
        fi
    done <<<"$INPUT_FLAGS"
}

refuse() {
    echo "error: $1" >&2
    return 2
}

run_tieout() {
    local arguments=("$INPUT_COMMAND" --output-dir "$work/reports") fail_on=$INPUT_FAIL_ON
    case $INPUT_COMMAND in
    diff | compare)
        [[ -n $INPUT_A && -n $INPUT_B ]] || refuse "$INPUT_COMMAND needs the inputs a and b" || return
        arguments+=(--report "markdown,html,json")
        ;;
    run) arguments+=(--format "markdown,html,json,junit") ;;
    *) refuse "the input command must be diff, compare or run" || return ;;
    esac
    # Left to itself, compare passes whatever it finds.
    [[ $INPUT_COMMAND != compare ]] || fail_on=${fail_on:-critical}
    [[ -z $fail_on ]] || arguments+=("--fail-on=$fail_on")
    [[ -z $INPUT_KEY ]] || arguments+=("--key=$INPUT_KEY")
    [[ -z $INPUT_CONFIG ]] || arguments+=("--config=$INPUT_CONFIG")
    add_flags
    [[ -z $INPUT_A$INPUT_B ]] || arguments+=(-- "$INPUT_A" "$INPUT_B")
    "$INPUT_BINARY" "${arguments[@]}" </dev/null
}

summary() {
    if [[ $result == error ]]; then
        printf '## tieout could not tell\n\n'
        # Indented, it is code whatever it holds.
        tr -d '\r' <"$work/errors" | sed 's/^/    /'
        echo
    fi
    [[ ! -f $report ]] || cat "$report"
}

# The output quotes the data, in which the runner must not look for commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
code=0
run_tieout 2>"$work/errors" || code=$?

# A suite's reports are in a folder of the run's own.
reports=$work/reports
for report in "$reports"/*/report.md; do
    [[ ! -f $report ]] || reports=${report%/*}
done
report=$reports/report.md
if ((code < 2)) && [[ ! -f $report ]]; then
    refuse "tieout wrote no report" 2>>"$work/errors" || code=$?
fi
cat "$work/errors"
echo "::$token::"

case $code in
0) result=passed ;;
1) result=failed && echo "::error title=tieout::The data failed the check. The job summary says where and why." ;;
*) result=error code=2 && echo "::error title=tieout::tieout could not tell. The job summary has its error." ;;
esac
printf '%s\n' "result=$result" "reports=$reports" >>"$GITHUB_OUTPUT"

summary >"$work/summary"
if (($(wc -c <"$work/summary") > summary_bytes)); then
    head -c "$summary_bytes" "$work/summary" | LC_ALL=C sed '$d'
    printf '\n**The report was cut short here.** The action'\''s output "reports" names the folder that has it all.\n'
else
    cat "$work/summary"
fi >>"$GITHUB_STEP_SUMMARY"
exit "$code"
