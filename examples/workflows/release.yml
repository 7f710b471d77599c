# A tag is deployed only if the epic's release council passes its content.
name: release
on:
  push:
    tags: ["v*"]
permissions: {}
jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: production
    permissions: { contents: write } # to push the ledger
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
      - name: Require a fresh, passing release verdict
        env:
          HARNESSCTL: ${{ steps.harness.outputs.harnessctl }}
        run: '"$HARNESSCTL" gate release_council "$EPIC" --strict'
      - name: Deploy
        run: ./deploy.sh
