name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    defaults:
      run:
        # On Windows this is Git's, which puts on PATH the `sh`, `sleep` and `cat` that some tests run.
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 22, cache: npm }
      - run: npm ci
      - run: npm test
      - name: Test jobs, paths and Git's shell
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        run: npx vitest run --config test/windows/vitest.config.mjs
      - name: Test the clean-up, which uses ps here
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: npx vitest run test/environment/cleanup.e2e.mjs
