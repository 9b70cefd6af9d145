import Foundation

/// A photo whose people are found, masked and encoded. Use it from one thread at a time.
package final class Still {
    private let subject: Subject
    private let shader: Shader
    /// The default lighting, fitted to this photo.
    package let suggested: Lighting

    package init(_ picture: RGBPicture, network: Network, finder: SubjectFinder) throws {
        subject = try finder.find(in: picture, size: network.size)
        let presences = [Float](repeating: 1, count: subject.faces.count)
        shader = try Shader(network: network, subject: subject, presences: presences)
        suggested = meter(subject)
    }

    /// Largest first.
    package var faces: [Face] { subject.faces }

    package func light(_ lighting: Lighting) throws -> Relit {
        try lighting.check()
        let maps = try shader.maps(for: lighting)
            .finished(for: subject.canvas.image, weight: subject.matte.share)
        return Relit(source: subject.photo.picture, maps: maps, window: subject.canvas.grid.window)
    }
}
