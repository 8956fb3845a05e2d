# Builds the addon for every platform, assembles one tarball, and tries it on each platform.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  addon:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { addon: linux-x64, os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, glibc: ".2.17" }
          - { addon: linux-arm64, os: ubuntu-24.04, target: aarch64-unknown-linux-gnu, glibc: ".2.17" }
          - { addon: linux-x64-musl, os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { addon: linux-arm64-musl, os: ubuntu-24.04, target: aarch64-unknown-linux-musl }
          - { addon: darwin-x64, os: macos-15, target: x86_64-apple-darwin }
          - { addon: darwin-arm64, os: macos-15, target: aarch64-apple-darwin }
          - { addon: win32-x64, os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      GLIBC: ${{ matrix.glibc }}
      ADDON: tokenless.${{ matrix.addon }}.node
      # A shared library cannot hold a static musl, and Windows users need not have the C runtime.
      CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS: -C target-feature=-crt-static
      CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_RUSTFLAGS: -C target-feature=-crt-static
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add "$TARGET"
      - name: Build with Zig's linker, which can target an old glibc
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild ziglang
          PATH="$RUNNER_TEMP/zig/bin:$PATH" cargo zigbuild --locked --release -p tokenless-node --target "$TARGET$GLIBC"
      - name: Build
        if: runner.os != 'Linux'
        run: cargo build --locked --release -p tokenless-node --target "$TARGET"
      - name: Name the addon
        run: |
          find "target/$TARGET/release" -maxdepth 1 \( -name '*.so' -o -name '*.dylib' -o -name '*.dll' \) \
            -exec cp {} "$ADDON" \;
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.addon }}
          path: tokenless.*.node
          if-no-files-found: error

  package:
    needs: addon
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          pattern: addon-*
          path: dist
          merge-multiple: true
      - run: npm ci && node scripts/build.mjs --js-only && npm pack --ignore-scripts
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: tokenless-*.tgz

  try:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          name: tarball
      - run: npm install -g ./tokenless-*.tgz && tokenless doctor
      - name: Try the musl addon
        if: runner.os == 'Linux'
        run: docker run --rm -v "$PWD:/pack" node:20-alpine sh -c 'npm install -g /pack/tokenless-*.tgz && tokenless doctor'
