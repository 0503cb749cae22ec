# actionlint checks this file in .ci/run. It has not been run on GitHub.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/loopglass
            ~/.cache/zig
          key: wheels-${{ hashFiles('python/wheels/targets.py', 'playground/toolchain.py') }}
      - run: make wheels PYTHONS="3.10 3.11 3.12 3.13 3.14"
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: |
            dist/*.whl
            dist/*.tar.gz
          if-no-files-found: error

  # Each wheel on the system that it is for, and on Windows and macOS the source as well.
  test:
    needs: wheels
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2022, macos-14, ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.10", "3.14"]
        from: [wheel]
        include:
          - { os: windows-2022, python: "3.13", from: source }
          - { os: macos-14, python: "3.13", from: source }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --upgrade pip uv
      - if: matrix.from == 'wheel'
        uses: actions/download-artifact@v4
        with:
          name: wheels
          path: dist
      - if: matrix.from == 'wheel'
        run: python -m pip install --no-index --no-deps --only-binary ':all:' --find-links dist loopglass
      - if: matrix.from == 'source'
        run: python -m pip install .
      - run: uv pip install --system --requirement pyproject.toml --all-extras --group portable
      # Without CI, the tests that compare with a real engine are skipped where it is missing.
      - run: CI='' python -m pytest --numprocesses auto @tests/windows/selection.txt
      - if: runner.os != 'Windows'
        run: python -m pytest tests/workers/test_processes.py tests/workers/test_cluster.py

  # All the checks, in the system that .ci/run is written for.
  linux:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  site:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/loopglass
          key: site-${{ hashFiles('playground/toolchain.py', 'pyproject.toml') }}
      - run: make site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: dist/site

  publish-site:
    if: github.event_name == 'push' && github.ref == 'refs/heads/main'
    needs: [site, linux]
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

  publish-wheels:
    if: github.event_name == 'push' && startsWith(github.ref, 'refs/tags/')
    needs: [test, linux]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: wheels
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
