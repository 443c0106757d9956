# A tag such as v0.1.0 gives a draft release with the packages, once every CI leg is green.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git python3
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: python3 ci/dev.py package --tag "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/dist

  publish:
    needs: [ci, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: dist
      - uses: actions/download-artifact@v4
        with:
          pattern: reports-*
          merge-multiple: true
          path: reports
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          zip -j dist/reports.zip reports/*
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
