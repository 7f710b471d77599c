name: harnessctl
description: A stage gate for pull requests and releases. A council of checks and language models that fails closed.

inputs:
  anthropic-api-key:
    description: The key for the default engine. Other engines read theirs from the step's `env`.
  github-token:
    description: Fetches history, pushes the ledger and keeps the summary comment.
    default: ${{ github.token }}
  engine:
    description: anthropic, bedrock, vertex, foundry, openai, command or rules. The default is the policy's.
  model:
    description: The model for every seat that policy gives none.
  strict:
    description: Set to `true` to fail on a release with conditions.
    default: "false"
  report-only:
    description: Set to `true` to record and comment as usual, and never fail. It satisfies no gate.
    default: "false"
  junit:
    description: JUnit XML files to take as evidence, one a line.
  directory:
    description: The project's folder, if it is not the top of the workspace.
    default: .
  name:
    description: Keeps this job's comment apart from that of another job on the same pull request.
    default: gate
  workflow:
    description: For comment commands, the file name of the workflow with the required check.
  release:
    description: On a tag, an epic to judge even if its files have not changed since the last release.
  base:
    description: For a first tag, the commit to measure from. Otherwise all that the tag holds is read.
  matrix-list:
    description: Set to `true` to only output `seats` and `epics`. Gives no verdict.
    default: "false"
  matrix-seat:
    description: Only write this seat's votes to `report-path`. Gives no verdict.
  matrix-epic:
    description: Only write the votes on this epic to `report-path`. Gives no verdict.
  matrix-votes:
    description: Aggregate the votes in this folder.

outputs:
  verdict:
    description: The word of the worst verdict, or NOT_REVIEWED for a change of bookkeeping alone.
    value: ${{ steps.judge.outputs.verdict }}
  severity:
    description: The highest severity that stands.
    value: ${{ steps.judge.outputs.severity }}
  exit-code:
    description: harnessctl's exit code.
    value: ${{ steps.judge.outputs.exit-code }}
  report-path:
    description: The folder with the Markdown, SARIF, JUnit, Code Quality and HTML reports.
    value: ${{ steps.judge.outputs.report-path }}
  seats:
    description: With `matrix-list`, a JSON array of the seats that will sit.
    value: ${{ steps.judge.outputs.seats }}
  epics:
    description: With `matrix-list`, a JSON array of the epics to judge; `review` stands for code outside them.
    value: ${{ steps.judge.outputs.epics }}
  harnessctl:
    description: The program's path, for later steps.
    value: ${{ steps.locate.outputs.root }}/scripts/harnessctl

runs:
  using: composite
  steps:
    - id: locate
      shell: bash
      working-directory: ${{ inputs.directory }}
      run: |
        root=$(cd -P -- "$GITHUB_ACTION_PATH" && pwd)
        . "$root/scripts/environment.sh"
        state=${HARNESS_STATE_DIR:-$(git rev-parse --path-format=absolute --git-common-dir)/harnessctl}
        recipe=$({ recipe runtime; python3 -I -VV; } | git hash-object --stdin)
        printf 'root=%s\nstate=%s\nrecipe=%s\n' "$root" "$state" "$recipe" >>"$GITHUB_OUTPUT"
        printf 'rules=%s\n' "$root/.envs/runtime/secret-rules" >>"$GITHUB_OUTPUT"

    - id: libraries
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.root }}/.envs/runtime
        key: harnessctl-libraries-${{ runner.os }}-${{ runner.arch }}-${{ steps.locate.outputs.recipe }}

    - id: install
      shell: bash
      env:
        KF_RULE_CACHE_DIR: ${{ steps.locate.outputs.rules }}
        CACHED: ${{ steps.libraries.outputs.cache-hit }}
      run: |
        root=$(cd -P -- "$GITHUB_ACTION_PATH" && pwd)
        . "$root/scripts/environment.sh"
        use_environment runtime
        # The secret scanner's rules take seconds to compile, so they are cached with the libraries.
        if [ "$CACHED" != true ]; then "$python" -I -c 'import kingfisher_sdk; kingfisher_sdk.Rules()'; fi

    - if: steps.libraries.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.root }}/.envs/runtime
        key: ${{ steps.libraries.outputs.cache-primary-key }}

    # A parent policy may have [proof]. If this fails, the verdict says what could not be run.
    - if: runner.os == 'Linux'
      shell: bash
      working-directory: ${{ inputs.directory }}
      run: |
        if git grep -qE '^\s*\[?\s*(proof|extends)\b' -- ':/*.harness/policy.toml'; then
          "$GITHUB_ACTION_PATH/scripts/install-sandbox" || echo "::warning::bubblewrap could not be set up."
        fi

    - id: replies
      if: github.event_name == 'pull_request'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.state }}/replies
        key: harnessctl-replies-${{ inputs.name }}-${{ github.job }}-${{ inputs.matrix-seat }}-${{ inputs.matrix-epic }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: harnessctl-replies-${{ inputs.name }}-${{ github.job }}-${{ inputs.matrix-seat }}-${{ inputs.matrix-epic }}-

    - id: judge
      shell: bash
      working-directory: ${{ inputs.directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        KEY: ${{ inputs.anthropic-api-key }}
        ENGINE: ${{ inputs.engine }}
        MODEL: ${{ inputs.model }}
        STRICT: ${{ inputs.strict }}
        REPORT_ONLY: ${{ inputs.report-only }}
        JUNIT: ${{ inputs.junit }}
        NAME: ${{ inputs.name }}
        WORKFLOW: ${{ inputs.workflow }}
        RELEASE: ${{ inputs.release }}
        BASE: ${{ inputs.base }}
        LIST: ${{ inputs.matrix-list }}
        SEAT: ${{ inputs.matrix-seat }}
        EPIC: ${{ inputs.matrix-epic }}
        VOTES: ${{ inputs.matrix-votes }}
        KF_RULE_CACHE_DIR: ${{ steps.locate.outputs.rules }}
        # Lets git fetch history and push the ledger from a checkout that kept no credentials.
        GIT_CONFIG_COUNT: "1"
        GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
        GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f'
      run: |
        if [ -n "$KEY" ]; then export ANTHROPIC_API_KEY=$KEY; fi
        unset KEY
        flags=("--name=$NAME" "--report-dir=$(mktemp -d "$RUNNER_TEMP/harnessctl.XXXXXX")")
        for flag in "engine=$ENGINE" "model=$MODEL" "workflow=$WORKFLOW" "release=$RELEASE" "base=$BASE" \
          "only=$SEAT" "only-epic=$EPIC" "votes=$VOTES"; do
          if [ -n "${flag#*=}" ]; then flags+=("--$flag"); fi
        done
        while IFS= read -r file; do
          if [ -n "$file" ]; then flags+=("--junit=$file"); fi
        done <<<"$JUNIT"
        if [ "$STRICT" != false ]; then flags+=(--strict); fi
        if [ "$REPORT_ONLY" = true ]; then flags+=(--report-only); fi
        if [ "$LIST" = true ]; then flags+=(--list); fi
        "$GITHUB_ACTION_PATH/scripts/harnessctl" ci "${flags[@]}"

    # A blocked run is the one most likely to be repeated, so it is saved too.
    - if: always() && steps.replies.outputs.cache-primary-key != ''
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.state }}/replies
        key: ${{ steps.replies.outputs.cache-primary-key }}
