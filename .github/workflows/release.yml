name: Release packages

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && xargs sudo apt-get install -y < .ci/packages.txt
      - run: python packaging/start.py build
      - if: runner.os == 'Linux'
        run: |
          xvfb-run dist/Sonocor/sonocor selftest
          packaging/linux/package.sh
      - if: runner.os == 'Windows'
        env:
          MSYS_NO_PATHCONV: "1"
        run: |
          dist/Sonocor/sonocor selftest
          choco install innosetup --no-progress -y
          version=$(dist/Sonocor/sonocor --version | tr -d '\r' | cut -d' ' -f2)
          "/c/Program Files (x86)/Inno Setup 6/ISCC.exe" "/DVersion=$version" packaging/windows/sonocor.iss
      - if: runner.os == 'macOS'
        run: |
          dist/Sonocor.app/Contents/MacOS/sonocor selftest
          hdiutil create -volname Sonocor -srcfolder dist/Sonocor.app dist/Sonocor.dmg
      - uses: actions/upload-artifact@v4
        with:
          name: Sonocor-${{ runner.os }}
          path: |
            dist/*.deb
            dist/*.tar.gz
            dist/*-setup.exe
            dist/*.dmg
