name: tieout
description: Fail a job when two tables disagree, and say where and why in the job summary.
branding:
  icon: check-square
  color: green

inputs:
  command:
    description: diff, compare or run
    default: diff
  a:
    description: The reference, for diff and compare
  b:
    description: The dataset to check against it
  key:
    description: The columns that identify a row, with commas between
  config:
    description: The suite for run, the connections for diff, or the settings for compare
  fail-on:
    description: The lowest severity that fails the job. For compare it is critical unless given
  flags:
    description: Other flags, one to a line, each followed by its value without quotes
  working-directory:
    description: The folder that paths start from
    default: .
  binary:
    description: An installed tieout to use. Without it, tieout is built from this action's source and cached

outputs:
  result:
    description: passed, failed, or error if tieout could not tell
    value: ${{ steps.gate.outputs.result }}
  reports:
    description: The folder of the Markdown, HTML and JSON reports
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" describe
    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" install
    # Saved now, since a job that fails the gate saves nothing at its end.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}
    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that no input is ever read as shell.
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.source.outputs.binary }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_A: ${{ inputs.a }}
        INPUT_B: ${{ inputs.b }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FLAGS: ${{ inputs.flags }}
      run: bash "$GITHUB_ACTION_PATH/action/gate.sh"
