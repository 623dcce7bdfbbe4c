name: soak

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      series:
        description: Series for each shard
        default: "50000000"

permissions:
  contents: read

jobs:
  stress:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      # New seeds each night: the run's number, then the shard's.
      SEED: ${{ github.run_number }}${{ matrix.shard }}
      SERIES: ${{ inputs.series || 50000000 }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - run: make stress
      - name: Put the report in the job summary
        if: ${{ !cancelled() }}
        run: cat results/latest/race.md >> "$GITHUB_STEP_SUMMARY"

  # allocgate overlays package testing, which differs from release to release.
  releases:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      ALLOCGATE_TEST_TOOLCHAINS: go1.21.13 go1.24.0 go1.27.3
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - run: go test -run OtherGoReleases ./cmd/allocgate
