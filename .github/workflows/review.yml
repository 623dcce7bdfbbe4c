name: review

on:
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  change:
    name: retryvet and allocgate
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
          cache-dependency-path: "**/go.sum"
      - uses: ./.github/actions/check
        with:
          # The specimens and the mutants are faulty on purpose, and only the executor's benchmarks gate.
          retryvet-args: ./retry/... ./leakcheck/... ./race ./bench/... ./cmd/... ./docs/...
          allocgate-args: -bench Series -filter /impl=retry- ./bench

  check:
    strategy:
      fail-fast: false
      matrix:
        target: [test, race, bench]
    name: make ${{ matrix.target }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
          cache-dependency-path: "**/go.sum"
      - run: make "$TARGET"
      - name: Put the report in the job summary
        if: ${{ !cancelled() && matrix.target != 'test' }}
        run: cat "results/latest/$TARGET.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && matrix.target != 'test' }}
        with:
          name: ${{ matrix.target }}-report
          path: results/latest/*.*
