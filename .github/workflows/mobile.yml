name: Mobile

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  android:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      RELIGHT_GOLDEN: ${{ github.workspace }}/build/golden
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: 8.11.1
      - run: pip install -e '.[tflite]'
      - name: Write the golden vectors and a bundle
        run: |
          python -m export.golden "$RELIGHT_GOLDEN"
          relight-export --model mobile --target tflite --app runtimes/android/sample
      - name: Test the core, and build the library and the sample
        working-directory: runtimes/android
        run: |
          gradle :core:test publishToMavenLocal :sample:assembleRelease
          unzip -v sample/build/outputs/apk/release/sample-release.apk

  ios:
    runs-on: macos-15
    timeout-minutes: 40
    env:
      RELIGHT_GOLDEN: ${{ github.workspace }}/build/golden
      RELIGHT_BUNDLE: ${{ github.workspace }}/dist/mobile-coreml-fp16
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -e '.[coreml]'
      - name: Export, which on macOS also runs Core ML parity
        run: |
          relight-export --model mobile --target coreml --app runtimes/ios/Sample
          relight-export --model full --target coreml --split
          relight-parity dist/*-coreml-*/ --accelerator CPU_ONLY
      - name: Test the package
        run: |
          python -m export.golden "$RELIGHT_GOLDEN"
          swift test --package-path runtimes/ios
      - name: Build the sample
        working-directory: runtimes/ios/Sample
        run: |
          brew install xcodegen
          xcodegen
          xcodebuild -scheme RelightSample -destination generic/platform=iOS \
            CODE_SIGNING_ALLOWED=NO build
