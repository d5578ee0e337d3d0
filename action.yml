name: differential
description: "A reading plan for a pull request: nothing you skip is new."
branding:
  icon: list
  color: purple

inputs:
  comment:
    description: "Set to true to keep one comment up to date on the pull request. Needs `pull-requests: write`."
    default: "false"
  token:
    description: The token to comment with.
    default: ${{ github.token }}
  max-read-lines:
    description: Fail if more lines than this are to be read.
  fail-on:
    description: Kinds of notice that fail the job, such as `odd_one_out, invisible_character`.
  range:
    description: What to plan, for an event that is not a pull request, a merge queue or the workflow_run of a request.
  paths:
    description: Plan only these folders or globs, one a line.
  reports:
    description: SARIF or coverage reports to show on the changed lines, one file a line.
  config:
    description: A config file. One in the repository is read from the target branch.
  backend:
    description: What groups the classes. The default is local, which needs no key.
  model:
    description: The backend's model.
  annotate:
    description: Set to true to ask the model for likely bugs too. It is then sent all the code that is to be read.
    default: "false"
  directory:
    description: Where the repository is checked out.
    default: .
  artifact:
    description: The name under which the plan's files are uploaded. Empty for no upload. Enterprise Server gets none.
    default: differential-plan

outputs:
  folder:
    description: The folder that holds plan.json, plan.md and plan.html.
    value: ${{ steps.places.outputs.folder }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # The checkout is the author's. Python would import from it, were it the current folder without -I.
    - name: Install differential
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # The job's environment is left alone, so only this action's steps are told where libpython is.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv differential-tool
        export PATH="$PWD/differential-tool/bin:$PWD/differential-tool/Scripts:$PATH"
        python -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - id: places
      name: Find the cache
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        ARTIFACT: ${{ inputs.artifact }}
      run: |
        if ! common=$(git -C "$DIRECTORY" rev-parse --path-format=absolute --git-common-dir); then
          echo "::error::Run actions/checkout before this action."
          exit 1
        fi
        echo "cache=$common/differential/cache" >> "$GITHUB_OUTPUT"
        echo "folder=$RUNNER_TEMP/differential-plan" >> "$GITHUB_OUTPUT"
        # upload-artifact refuses Enterprise Server since v4, and github.com has retired v3.
        if [[ $GITHUB_SERVER_URL == https://github.com || $GITHUB_SERVER_URL == https://*.ghe.com ]]; then
          echo "artifact=$ARTIFACT" >> "$GITHUB_OUTPUT"
        elif [[ -n $ARTIFACT ]]; then
          echo "::notice::On Enterprise Server, upload the plan yourself from this action's folder output."
        fi

    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.places.outputs.cache }}
        key: differential-${{ inputs.artifact }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: differential-${{ inputs.artifact }}-

    - id: plan
      name: Plan
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FOLDER: ${{ steps.places.outputs.folder }}
        CACHE: ${{ steps.places.outputs.cache }}
        DIRECTORY: ${{ inputs.directory }}
        COMMENT: ${{ inputs.comment }}
        MAX_READ_LINES: ${{ inputs.max-read-lines }}
        FAIL_ON: ${{ inputs.fail-on }}
        RANGE: ${{ inputs.range }}
        PATHS: ${{ inputs.paths }}
        REPORTS: ${{ inputs.reports }}
        CONFIG: ${{ inputs.config }}
        BACKEND: ${{ inputs.backend }}
        MODEL: ${{ inputs.model }}
        ANNOTATE: ${{ inputs.annotate }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        tool=$PWD/differential-tool/bin/differential
        [[ -e $tool ]] || tool=$PWD/differential-tool/Scripts/differential
        arguments=(ci -C "$DIRECTORY" --output-dir "$FOLDER")
        add() { [[ -z $2 ]] || arguments+=("$1=$2"); }
        [[ $COMMENT != true ]] || arguments+=(--comment)
        [[ $ANNOTATE != true ]] || arguments+=(--annotate)
        add --max-read-lines "$MAX_READ_LINES"
        add --fail-on "$FAIL_ON"
        add --config "$CONFIG"
        add --backend "$BACKEND"
        add --model "$MODEL"
        while read -r path; do add --path "$path"; done <<< "$PATHS"
        while read -r report; do add --report "$report"; done <<< "$REPORTS"
        [[ -z $RANGE ]] || arguments+=(-- "$RANGE")

        status=0
        (cd "$GITHUB_WORKSPACE" && "$tool" "${arguments[@]}") || status=$?
        [[ ! -d $CACHE ]] || echo "cached=true" >> "$GITHUB_OUTPUT"
        exit "$status"

    # Both also run after a limit has failed the job, which is when the plan is wanted most.
    - if: ${{ !cancelled() && steps.plan.outputs.cached }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.places.outputs.cache }}
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.places.outputs.artifact }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.places.outputs.folder }}
        if-no-files-found: ignore
        overwrite: true
