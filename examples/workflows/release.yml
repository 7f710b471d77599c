# A tag is deployed only if the epic's release council passes its content, and with a signed record of that.
name: release
on:
  push:
    tags: ["v*"]
permissions: {}
jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: production
    permissions:
      contents: write # to push the ledger
      id-token: write # this and the next two, to sign
      attestations: write
      artifact-metadata: write
    env:
      EPIC: sh-1 # the epic that is being released
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - id: harness
        uses: YOUR-ORG/harnessctl@0000000000000000000000000000000000000000 # placeholder: your copy and its commit
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          release: ${{ env.EPIC }}
      - name: Require a fresh, passing release verdict, and write its statement
        env:
          HARNESSCTL: ${{ steps.harness.outputs.harnessctl }}
          # Lets git fetch the ledger, since the checkout kept no credentials.
          GITHUB_TOKEN: ${{ github.token }}
          GIT_CONFIG_COUNT: "1"
          GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
          GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f'
        run: '"$HARNESSCTL" attest "$EPIC" --strict --output "$RUNNER_TEMP/statement.json"'
      - name: Build what is released
        run: |
          git archive --output "$RUNNER_TEMP/source.tar" HEAD
          jq .predicate "$RUNNER_TEMP/statement.json" >"$RUNNER_TEMP/predicate.json"
      # docs/guides/releases.md shows the same with cosign.
      - uses: actions/attest@508db95dd578ae2727ebd6217d5ba78e4fbda05d # v4.2.1
        with:
          subject-path: ${{ runner.temp }}/source.tar
          predicate-type: urn:harnessctl:review:v1
          predicate-path: ${{ runner.temp }}/predicate.json
      - name: Deploy
        run: ./deploy.sh
