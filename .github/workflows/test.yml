# The README's install and first command, and the tests, on each system at the oldest and newest Python.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-latest]
        python: ["3.15", "3.x"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install, as the README says
        run: pip install .
      - name: Run the README's first command
        run: viame-score all fixtures/reef/old fixtures/reef/new fixtures/reef/truth -o output/demo
      - name: Install what the tests need
        run: pip install --editable ".[dask,test,video]"
      - name: Test
        run: pytest --numprocesses auto --dist loadfile
