import CoreImage
import RelightCore

/// Made by `Relighter.prepare`. Each new light is cheap.
public final class Portrait: @unchecked Sendable {
    /// Largest first.
    public let faces: [Face]
    /// The default lighting, fitted to this photo.
    public let suggested: Lighting
    private let still: Still
    private let photo: CIImage  // Kept, so that a new light does not copy it again.
    private let worker: Worker

    init(_ still: Still, photo: CIImage, worker: Worker) {
        faces = still.faces
        suggested = still.suggested
        self.still = still
        self.photo = photo
        self.worker = worker
    }

    public func relight(_ lighting: Lighting? = nil) async throws -> CGImage {
        let lit = try await preview(lighting)
        return try await worker.perform { try lit.rendered() }
    }

    public func relight(
        _ light: Light, ambient: Double = Lighting.defaultAmbient
    ) async throws -> CGImage {
        try await relight(Lighting(light, ambient: ambient))
    }

    /// Not yet composited: the GPU does that when you render it, at the size that you show.
    public func preview(_ lighting: Lighting? = nil) async throws -> CIImage {
        try await worker.perform {
            try self.still.light(lighting ?? self.suggested).image(from: self.photo)
        }
    }
}
