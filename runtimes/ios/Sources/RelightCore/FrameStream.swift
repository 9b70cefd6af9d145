import Foundation

/// Lights the frames of one camera or video, in order, without flicker.
package final class FrameStream {
    private let network: Network
    private let follower: Follower
    private var past: (lighting: Lighting, maps: Maps)?
    /// How many faces the last frame lit.
    package private(set) var faceCount = 0

    package init(network: Network, finder: SubjectFinder) {
        self.network = network
        follower = Follower(finder: finder, size: network.size)
    }

    /// A frame with no face comes back unchanged.
    package func light(
        _ frame: RGBPicture, _ lighting: Lighting, at seconds: Double
    ) throws -> Relit {
        try lighting.check()
        let before = past
        past = nil  // A frame that throws may have changed the canvas's size.
        let sighting = try follower.see(Pyramid(frame), at: seconds)
        faceCount = sighting?.presences.count ?? 0
        guard let sighting, let strongest = sighting.presences.max() else {
            return .unchanged(frame)
        }
        let (subject, presences) = (sighting.subject, sighting.presences.map { $0 / strongest })
        var maps = try Shader(network: network, subject: subject, presences: presences)
            .maps(for: lighting)
        if let before, before.lighting == lighting, let rate = sighting.renewal {
            maps.gain = before.maps.gain.towards(maps.gain, rate: rate)
            maps.offset = before.maps.offset.towards(maps.offset, rate: rate)
        }
        past = (lighting, maps)
        let weight = subject.matte.share.map { $0 * strongest }
        maps = maps.finished(for: subject.canvas.image, weight: weight)
        return Relit(source: frame, maps: maps, window: subject.canvas.grid.window)
    }
}
