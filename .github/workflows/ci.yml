# The logic is in ci/sbxci (legs, leg, gate), where it is tested. See docs/ci.md.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 4" # weekly, to catch changes in Windows itself
  workflow_dispatch:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      options: --privileged --init # the sandbox makes namespaces and mounts
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates curl git python3
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v3 # for two linters, a UCRT MinGW and a Windows Python
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Allow user namespaces, which the host's AppArmor restricts
        run: echo 0 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - run: bash .ci/run

  kernels:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        kernel: ["6.1", "6.12"]
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git python3
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - env:
          KERNEL: ${{ matrix.kernel }}
        run: python3 ci/dev.py kernels --kernel "$KERNEL"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: kernel-${{ matrix.kernel }}
          path: build/kernels

  package: # waits for nothing, so that there is something to try even if every leg is red
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, flags: "" }
          - { runner: ubuntu-24.04-arm, flags: --native }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git python3
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - env:
          TAG: ${{ startsWith(github.ref, 'refs/tags/v') && github.ref_name || '' }}
        run: python3 ci/dev.py package ${{ matrix.flags }} ${TAG:+--tag "$TAG"}
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.runner }}
          path: build/dist

  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      legs: ${{ steps.plan.outputs.legs }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: plan
        env:
          SBX_SELF_HOSTED: ${{ vars.SBX_SELF_HOSTED }}
        run: |
          legs=$(python3 ci/dev.py legs)
          echo "legs=$legs" >> "$GITHUB_OUTPUT"

  leg:
    name: ${{ matrix.name }}
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.legs) }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 355 # after the limits of the steps, so that the uploads still happen
    env:
      LEG: ${{ matrix.word }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        timeout-minutes: 335
        run: python3 ci/dev.py leg "$LEG" --out build/reports
      - if: runner.os == 'Windows'
        timeout-minutes: 335
        shell: cmd
        run: python ci/dev.py leg "%LEG%" --out build/reports
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: reports-${{ matrix.name }}
          path: build/reports/*.json
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: logs-${{ matrix.name }}
          path: build/reports/logs
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: packages-${{ matrix.name }}
          path: build/reports/packages

  gate:
    needs: leg
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: reports-*
          merge-multiple: true
          path: build/reports
      - env:
          SBX_SELF_HOSTED: ${{ vars.SBX_SELF_HOSTED }}
        run: python3 ci/dev.py gate build/reports --out build/matrix
      - if: always()
        run: cat build/matrix/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: matrix
          path: build/matrix
