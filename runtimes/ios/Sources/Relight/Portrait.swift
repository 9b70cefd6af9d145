import CoreGraphics
import RelightCore

/// Made by `Relighter.prepare`. Each new light is cheap.
public final class Portrait: @unchecked Sendable {
    /// Largest first.
    public let faces: [Face]
    /// The default lighting, fitted to this photo.
    public let suggested: Lighting
    private let still: Still
    private let worker: Worker

    init(_ still: Still, worker: Worker) {
        faces = still.faces
        suggested = still.suggested
        self.still = still
        self.worker = worker
    }

    public func relight(_ lighting: Lighting? = nil) async throws -> CGImage {
        try await worker.perform { try self.still.light(lighting ?? self.suggested).cgImage() }
    }

    public func relight(
        _ light: Light, ambient: Double = Lighting.defaultAmbient
    ) async throws -> CGImage {
        try await relight(Lighting(light, ambient: ambient))
    }
}
