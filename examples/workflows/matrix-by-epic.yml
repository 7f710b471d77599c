# A job per epic, then one verdict. Require the `harness` job alone.
name: harness
on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited] # `edited`: the base branch can be changed
  merge_group:
  push:
    branches: [main] # Your default branch. Only a cache saved there reaches new pull requests.
concurrency: harness-${{ github.ref }}
permissions: {}
jobs:
  list:
    runs-on: ubuntu-latest
    permissions: { contents: read, pull-requests: read }
    outputs:
      epics: ${{ steps.harness.outputs.epics }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - id: harness
        uses: YOUR-ORG/harnessctl@0000000000000000000000000000000000000000 # placeholder: your copy and its commit
        with:
          matrix-list: true

  vote:
    needs: list
    if: needs.list.outputs.epics != '[]'
    runs-on: ubuntu-latest
    environment: { name: review, deployment: false }
    permissions: { contents: write, pull-requests: read } # to push the ledger
    strategy:
      fail-fast: false
      matrix:
        epic: ${{ fromJSON(needs.list.outputs.epics) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - id: harness
        uses: YOUR-ORG/harnessctl@0000000000000000000000000000000000000000 # placeholder: your copy and its commit
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          matrix-epic: ${{ matrix.epic }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: votes-${{ matrix.epic }}
          path: ${{ steps.harness.outputs.report-path }}
          overwrite: true

  harness:
    needs: vote
    # A skipped job would pass a required check. This one runs, and a missing vote is INCOMPLETE.
    if: always()
    runs-on: ubuntu-latest
    environment: { name: review, deployment: false }
    permissions: { contents: write, pull-requests: write } # to push the ledger, and to comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: votes-*
          merge-multiple: true
          # Outside the checkout, where a commit could plant a vote.
          path: ${{ runner.temp }}/votes
      - uses: YOUR-ORG/harnessctl@0000000000000000000000000000000000000000 # placeholder: your copy and its commit
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          matrix-votes: ${{ runner.temp }}/votes
