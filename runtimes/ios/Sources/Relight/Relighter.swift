import CoreImage
import Foundation
@_exported import RelightCore

/// Relights photos and camera frames. Call it from any thread: it works on a queue of its own.
public final class Relighter: @unchecked Sendable {
    /// The first of those asked for that gave the bundle's reference outputs.
    public let accelerator: Accelerator
    /// Why each accelerator before it was passed over.
    public let rejected: [String]
    private let network: Network
    private let worker: Worker

    /// Opens a Core ML bundle's folder. The first call compiles the model, and caches it.
    public init(folder: URL, accelerators: [Accelerator] = Accelerator.allCases) async throws {
        let worker = Worker()
        let cache = URL.cachesDirectory
            .appending(components: "dev.relight", folder.lastPathComponent)
        let models = try await worker.perform { try CompiledBundle(folder: folder, cache: cache) }
        let selection = try await models.use(accelerators, on: worker) {
            try Selection(bundle: models.bundle, backends: $0)
        }
        accelerator = accelerators[selection.rejected.count]
        rejected = selection.rejected
        network = selection.network
        self.worker = worker
    }

    /// Opens a bundle that the app holds as a folder reference.
    public static func fromResources(
        _ name: String, in app: Bundle = .main, accelerators: [Accelerator] = Accelerator.allCases
    ) async throws -> Relighter {
        try await Relighter(folder: folder(named: name, in: app), accelerators: accelerators)
    }

    /// With no `lighting`, one is fitted to the photo. Throws `RelightError.noFace`.
    public func relight(_ photo: CIImage, _ lighting: Lighting? = nil) async throws -> CGImage {
        try await prepare(photo).relight(lighting)
    }

    public func relight(
        _ photo: CIImage, _ light: Light, ambient: Double = Lighting.defaultAmbient
    ) async throws -> CGImage {
        try await prepare(photo).relight(light, ambient: ambient)
    }

    /// Finds, masks and encodes once, for any number of lightings. Throws `RelightError.noFace`.
    public func prepare(_ photo: CIImage) async throws -> Portrait {
        try await worker.perform {
            let finder = VisionFinder(quality: .accurate).subjectFinder
            let picture = try RGBPicture(photo)
            let still = try Still(picture, network: self.network, finder: finder)
            return Portrait(still, photo: picture.codeValues, worker: self.worker)
        }
    }

    public func stream() -> CameraStream {
        let finder = VisionFinder(quality: .balanced).subjectFinder
        return CameraStream(FrameStream(network: network, finder: finder), worker: worker)
    }

    /// Checks each accelerator, and times it from cold and then for `sustain`.
    public static func selfTest(
        folder: URL, accelerators: [Accelerator] = Accelerator.allCases,
        sustain: Duration = .seconds(30)
    ) async throws -> SelfTest {
        let worker = Worker()
        let cold = URL.temporaryDirectory.appendingPathComponent(UUID().uuidString)
        let models = try await worker.perform { try CompiledBundle(folder: folder, cache: cold) }
        defer { models.cache.clear() }
        let progress = Progress(parent: nil)  // A flag that the worker's queue can read.
        return try await withTaskCancellationHandler {
            try await models.use(accelerators, on: worker) {
                try SelfTest(
                    bundle: models.bundle, backends: $0, hardware: hardware(), sustain: sustain,
                    isCancelled: { progress.isCancelled })
            }
        } onCancel: {
            progress.cancel()
        }
    }

    /// Where a folder reference lies in the app.
    public static func folder(named name: String, in app: Bundle = .main) throws -> URL {
        guard let url = app.url(forResource: name, withExtension: nil) else {
            throw RelightError.bundle("the app has no \(name): add it as a folder reference")
        }
        return url
    }
}

private func hardware() -> String {
    var system = utsname()
    uname(&system)
    let model = withUnsafeBytes(of: system.machine) { bytes in
        String(decoding: bytes.prefix { $0 != 0 }, as: UTF8.self)
    }
    return "\(model), \(ProcessInfo.processInfo.operatingSystemVersionString)"
}
