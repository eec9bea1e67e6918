# Builds the desktop app. This workflow, and the Windows and macOS builds, have never been run.
name: App

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install Pango from MSYS2
        if: runner.os == 'Windows'
        run: |
          C:\msys64\usr\bin\bash -lc "pacman -Sy --noconfirm mingw-w64-ucrt-x86_64-pango"
          "WEASYPRINT_DLL_DIRECTORIES=C:\msys64\ucrt64\bin" >> $env:GITHUB_ENV
          "C:\msys64\ucrt64\bin" >> $env:GITHUB_PATH
      - name: Let the build find Homebrew's libraries
        if: runner.os == 'macOS'
        run: echo "DYLD_FALLBACK_LIBRARY_PATH=$(brew --prefix)/lib" >> "$GITHUB_ENV"
      - name: Build, and check with doctor
        run: python packaging/bootstrap.py app
      # An artifact loses file modes and links, so the folder goes in as an archive.
      - run: tar -czf contestable-${{ runner.os }}.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: contestable-${{ runner.os }}
          path: contestable-${{ runner.os }}.tar.gz
