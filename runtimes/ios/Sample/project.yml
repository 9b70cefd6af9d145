# XcodeGen makes the Xcode project from this file.
name: RelightSample
packages:
  Relight:
    path: ..
targets:
  RelightSample:
    type: application
    platform: iOS
    deploymentTarget: "17.0"
    sources:
      - Sources
      - path: mobile-coreml-fp16
        type: folder
        buildPhase: resources
    dependencies:
      - package: Relight
    scheme:
      testTargets: []
    settings:
      PRODUCT_BUNDLE_IDENTIFIER: dev.relight.sample
      CURRENT_PROJECT_VERSION: 1
      MARKETING_VERSION: "1.0"
      GENERATE_INFOPLIST_FILE: true
      INFOPLIST_KEY_NSCameraUsageDescription: To relight the picture from the front camera.
      INFOPLIST_KEY_UILaunchScreen_Generation: true
      INFOPLIST_KEY_UISupportedInterfaceOrientations: UIInterfaceOrientationPortrait
