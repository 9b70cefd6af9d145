import Foundation

/// A folder from `relight-export`. Each file is checked against its hash when it is read.
package final class ModelBundle {
    package let manifest: Manifest
    let name: String
    private(set) var modelBytes = 0
    private let contents: (String) throws -> Data
    private let sha256: (Data) -> String

    /// Foundation has no SHA-256, so the platform brings one that answers in hexadecimal.
    package init(
        name: String, sha256: @escaping (Data) -> String, read: @escaping (String) throws -> Data
    ) throws {
        func contents(_ path: String) throws -> Data {
            guard let data = try? read(path) else {
                throw RelightError.bundle("\(name)/\(path) is missing: copy the whole folder")
            }
            return data
        }
        (self.name, self.sha256, self.contents) = (name, sha256, contents)
        manifest = try Manifest.parse(contents("manifest.json"))
        for path in manifest.steps.flatMap(manifest.files) { modelBytes += try checked(path).count }
    }

    /// Changes whenever any of the graph's files does.
    package func fingerprint(of graph: GraphSpec) -> String {
        sha256(Data(manifest.files(of: graph).compactMap { manifest.files[$0] }.joined().utf8))
    }

    func reference(_ name: String, _ specs: [TensorSpec]) throws -> Tensors {
        try specs.reduce(into: [:]) { tensors, spec in
            let path = "reference/\(name)/\(spec.name).bin"
            let values = try checked(path).floats
            guard values.count == spec.shape.reduce(1, *) else {
                throw RelightError.bundle("\(self.name)/\(path) is not \(spec.shape)")
            }
            tensors[spec.name] = values
        }
    }

    private func checked(_ path: String) throws -> Data {
        let data = try contents(path)
        guard sha256(data) == manifest.files[path] else {
            throw RelightError.bundle("\(name)/\(path) is truncated or altered: copy it again")
        }
        return data
    }
}

extension Data {
    /// Little-endian, as every Apple processor is.
    var floats: [Float] {
        var values = [Float](repeating: 0, count: count / MemoryLayout<Float>.size)
        _ = values.withUnsafeMutableBytes { copyBytes(to: $0) }
        return values
    }
}
