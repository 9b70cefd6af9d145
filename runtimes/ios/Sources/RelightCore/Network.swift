import Foundation

/// By name, and channels first.
package typealias Tensors = [String: [Float]]

/// One compiled graph. It returns only the outputs that are `wanted`.
package typealias Runner = (_ inputs: Tensors, _ wanted: [String]) throws -> Tensors

/// One way to run graphs, such as on the Neural Engine.
package protocol Backend {
    var name: String { get }
    func load(_ graph: GraphSpec) throws -> Runner
}

/// A bundle on one backend: `encode` a crop once, then `shade` it for each light.
package final class Network {
    static let mapNames = ["gain", "offset"]

    package let backend: Backend
    let size: Int
    private let graphs: [GraphSpec]
    private let runners: [Runner]

    init(bundle: ModelBundle, backend: Backend) throws {
        (self.backend, size, graphs) = (backend, bundle.manifest.size, bundle.manifest.steps)
        runners = try graphs.map(backend.load)
    }

    /// An unsplit bundle can only keep the image.
    func encode(_ image: Raster) throws -> Tensors { try encode(["image": image.planar]) }

    func shade(_ encoding: Tensors, from position: [Float]) throws -> Maps {
        // Intensity is applied afterwards, so a quantised model stays within its ranges.
        let outputs = try shade(encoding, light: position + [1], wanted: Self.mapNames)
        let side = size / Contract.mapStride
        let rasters = try Self.mapNames.map { name -> Raster in
            let values = outputs[name] ?? []
            guard values.count == 3 * side * side, values.allSatisfy(\.isFinite) else {
                throw RelightError.backend("\(backend.name) gave no finite \(name) map")
            }
            return Raster(planar: values, side: side)
        }
        return Maps(gain: rasters[0], offset: rasters[1])
    }

    func run(_ inputs: Tensors, wanted: [String] = Network.mapNames) throws -> Tensors {
        let encoding = try encode(inputs.filter { $0.key == "image" })
        return try shade(encoding, light: inputs["light"], wanted: wanted)
    }

    private func encode(_ image: Tensors) throws -> Tensors {
        graphs.count == 1 ? image : try runners[0](image, graphs[0].outputs.map(\.name))
    }

    private func shade(_ encoding: Tensors, light: [Float]?, wanted: [String]) throws -> Tensors {
        var inputs = encoding
        inputs["light"] = light
        return try runners[runners.count - 1](inputs, wanted)
    }
}
