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

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          path: dist
      - uses: actions/download-artifact@v8
        with:
          pattern: reports-*
          merge-multiple: true
          path: reports
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          cat dist/*/SHA256SUMS > SHA256SUMS
          zip -j reports.zip reports/*
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            dist/*/sbx* SHA256SUMS reports.zip
