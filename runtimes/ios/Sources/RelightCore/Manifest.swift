import Foundation

private let formatVersion = 1

package struct TensorSpec: Decodable, Equatable {
    package let name: String
    package let shape: [Int]
    let layout: String

    /// Core ML takes it as an 8-bit picture. The others are arrays of floats.
    package var isPicture: Bool { layout == "RGB8" }
}

package struct GraphSpec: Decodable {
    package let file: String
    package let inputs: [TensorSpec]
    let outputs: [TensorSpec]
}

/// `manifest.json`. Parsing refuses any bundle that this library could misread.
package struct Manifest: Decodable {
    private struct Version: Decodable {
        let formatVersion: Int
    }

    private struct Kind: Decodable {
        struct Graph: Decodable {}
        let graphs: [String: Graph]
    }

    struct Parity: Decodable {
        let meanPsnr: Double?
    }

    let model: String
    let size: Int
    let parity: [Parity]
    let references: [String]
    let replayPsnr: [String: Double]
    let files: [String: String]
    private let target: String
    private let graphs: [String: GraphSpec]

    /// In the order in which they run.
    package var steps: [GraphSpec] { ["relight", "encode", "shade"].compactMap { graphs[$0] } }

    /// What the caller gives: the tensors that no graph makes.
    var inputs: [TensorSpec] {
        let made = steps.flatMap(\.outputs)
        return steps.flatMap(\.inputs).filter { !made.contains($0) }
    }

    var outputs: [TensorSpec] { steps.last?.outputs ?? [] }

    /// A Core ML model is a folder of files.
    func files(of graph: GraphSpec) -> [String] {
        files.keys.filter { "\($0)/".hasPrefix("\(graph.file)/") }.sorted()
    }

    static func parse(_ data: Data) throws -> Manifest {
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        do {
            let version = try decoder.decode(Version.self, from: data).formatVersion
            try demand(
                version <= formatVersion,
                "it has format \(version), and this release reads up to \(formatVersion)")
            try demand(
                try decoder.decode(Kind.self, from: data).graphs["estimate"] == nil,
                "it estimates light, and does not relight: export mobile or full")
            let manifest = try decoder.decode(Manifest.self, from: data)
            try manifest.check()
            return manifest
        } catch let error as DecodingError {
            throw RelightError.bundle("the bundle's manifest is damaged (\(error))")
        }
    }

    private func check() throws {
        try demand(target == "coreml", "it is for \(target): export it with --target coreml")
        try demand(
            [["relight"], ["encode", "shade"]].contains(graphs.keys.sorted()),
            "it has graphs that this release does not know")
        let image = TensorSpec(name: "image", shape: [1, 3, size, size], layout: "RGB8")
        let light = TensorSpec(name: "light", shape: [1, 4], layout: "NC")
        try demand(inputs == [image, light], "its inputs are \(inputs), not a crop and a light")
        let side = size / Contract.mapStride
        for name in Network.mapNames {
            let map = TensorSpec(name: name, shape: [1, 3, side, side], layout: "NCHW")
            try demand(outputs.contains(map), "it has no output \(map)")
        }
        try demand(
            !references.isEmpty && Set(replayPsnr.keys) == Set(outputs.map(\.name)),
            "it has no references to check an accelerator with")
        for name in files.keys {
            try demand(!"/\(name)".contains("/."), "\(name) is not a file in it")
        }
        for graph in steps { try demand(!files(of: graph).isEmpty, "\(graph.file) has no hash") }
    }
}

private func demand(_ condition: Bool, _ problem: @autoclosure () -> String) throws {
    guard condition else { throw RelightError.bundle("cannot use the bundle: \(problem())") }
}
