# A tag such as v0.1.0 makes a draft release. Started by hand, it only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  version:
    name: The tag is the version
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

  binary:
    name: Binary for ${{ matrix.target }}
    needs: version
    strategy:
      fail-fast: false
      matrix:
        # Each is built where it can be run. A Linux binary needs its builder's glibc, 2.35, or a later one.
        include: &platforms
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      NAME: tieout-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo install --locked --no-track --path crates/tieout-cli --root "$NAME"
      - run: bash scripts/smoke "$NAME/bin/tieout"
      - name: Pack it with its man pages, completions and licences
        run: |
          "$NAME/bin/tieout" man "$NAME/share/man/man1"
          mkdir dist "$NAME/completions"
          for file in bash:tieout.bash zsh:_tieout fish:tieout.fish powershell:tieout.ps1; do
            "$NAME/bin/tieout" completions "${file%:*}" >"$NAME/completions/${file#*:}"
          done
          cp LICENSE-* "$NAME"
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$NAME.zip" "$NAME"; else tar -czf "dist/$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v6
        with:
          name: binary-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  wheel:
    name: Wheel for ${{ matrix.target }}
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include: *platforms
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          args: --release --locked --out dist
      - run: |
          python -m pip install --no-index --find-links dist tieout
          python -c 'import tieout'
          bash scripts/smoke tieout
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    name: Draft the release
    if: github.ref_type == 'tag'
    needs: [binary, wheel]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum tieout* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
