// swift-tools-version: 5.9
import PackageDescription

let package = Package(
    name: "Relight",
    platforms: [.iOS(.v17), .macOS(.v14)],
    targets: [
        // Pixel loops are too slow for a camera unless they are optimised, in debug builds too.
        .target(name: "RelightCore", swiftSettings: [.unsafeFlags(["-O"])]),
        .testTarget(
            name: "RelightCoreTests",
            dependencies: ["RelightCore"],
            swiftSettings: [.unsafeFlags(["-O"])]
        ),
    ]
)

#if os(macOS)
package.products = [.library(name: "Relight", targets: ["Relight"])]
package.targets += [
    .target(name: "Relight", dependencies: ["RelightCore"]),
    .testTarget(name: "RelightTests", dependencies: ["Relight"]),
]
#endif
