import Foundation

/// Turns a lighting into maps for a subject's canvas.
final class Shader {
    private let network: Network
    private let patches: [Patch]
    private let encodings: [Tensors]
    private let spread: Spread
    private var shaded: [[Float]: [Maps]] = [:]

    init(network: Network, subject: Subject, presences: [Float]) throws {
        var (patches, encodings) = ([Patch](), [Tensors]())
        for (face, presence) in zip(subject.faces, presences) {
            let crop = subject.crop(face, size: network.size)
            patches.append(Patch(face: face, crop: crop, presence: presence))
            encodings.append(try network.encode(crop.image))
        }
        (self.network, self.patches, self.encodings) = (network, patches, encodings)
        spread = Spread(canvas: subject.canvas.grid, patches: patches)
    }

    func maps(for lighting: Lighting) throws -> Maps {
        let lights = lighting.lights.filter { light in light.power.contains { $0 > 0 } }
        // Only a light that has moved since the last call runs the network.
        var current: [[Float]: [Maps]] = [:]
        let byLight = try lights.map { light -> [Maps] in
            let at = light.position
            let maps = try current[at] ?? shaded[at] ?? shade(at)
            current[at] = maps
            return maps
        }
        shaded = current
        return spread(
            patches.enumerated().map { face, patch in
                let each = zip(byLight, lights).map { ($0[face], power: $1.power) }
                return Maps.sum(each, ambient: Float(lighting.ambient), at: patch.pixels)
            })
    }

    private func shade(_ position: [Float]) throws -> [Maps] {
        try zip(patches, encodings).map { $0.untinted(try network.shade($1, from: position)) }
    }
}
