import XCTest

@testable import RelightCore

/// What `python -m export.golden` wrote to the folder that RELIGHT_GOLDEN names.
struct Golden {
    struct Vectors: Decodable {
        let lights: [LightVector]
        let presets: [String: LightingVector]
        let stills: [String: Shot]
        let frames: [Shot]
        let fault: Float
        let faultyScores: [String: Double]
    }

    private static let loaded = Result { try Golden() }
    static var shared: Golden { get throws { try loaded.get() } }

    let folder: URL
    let vectors: Vectors
    private(set) var calls: [Tensors] = []
    /// Stands in for SHA-256, which Foundation lacks: it knows the hashes of the intact files.
    private var digests: [Data: String] = [:]

    private init() throws {
        let path = ProcessInfo.processInfo.environment["RELIGHT_GOLDEN"]
        folder = URL(fileURLWithPath: try XCTUnwrap(path, "set RELIGHT_GOLDEN"))
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        let json = try Data(contentsOf: folder.appendingPathComponent("vectors.json"))
        vectors = try decoder.decode(Vectors.self, from: json)
        let manifest = try Manifest.parse(data("coreml/manifest.json"))
        for (file, digest) in manifest.files { digests[try data("coreml/\(file)")] = digest }
        let (whole, tensors) = (try bundle(), manifest.inputs + manifest.outputs)
        calls = try manifest.references.map { try whole.reference($0, tensors) }
    }

    func data(_ name: String) throws -> Data {
        try Data(contentsOf: folder.appendingPathComponent(name))
    }

    /// `edit` may change any file on its way in.
    func bundle(edit: @escaping (String, Data) throws -> Data = { $1 }) throws -> ModelBundle {
        try ModelBundle(
            name: "golden", sha256: { digests[$0] ?? "" },
            read: { try edit($0, data("coreml/\($0)")) })
    }

    /// For the Python tests to read.
    func write(_ data: Data, to name: String) throws {
        let output = folder.appendingPathComponent("swift")
        try FileManager.default.createDirectory(at: output, withIntermediateDirectories: true)
        try data.write(to: output.appendingPathComponent(name))
    }
}

struct LightVector: Decodable {
    let azimuth, elevation, intensity, distance, kelvin: Double
    let colour: [Float]
    let position, power: [Float]?

    var light: Light {
        Light(
            azimuth: azimuth, elevation: elevation, intensity: intensity, distance: distance,
            colour: .packed(alpha: 0) { colour[$0] * 255 }, kelvin: kelvin)
    }
}

struct LightingVector: Decodable {
    let lights: [LightVector]
    let ambient: Double

    var value: Lighting { Lighting(lights.map(\.light), ambient: ambient) }
}

/// One photo or frame, with what the models said about it and what Python made of it.
struct Shot: Decodable {
    struct Mask: Decodable {
        let window: [Double]
        let side: Int
        let file: String
    }

    struct Expected: Decodable {
        let lighting: LightingVector
        let file: String
    }

    let photo: String
    let width, height: Int
    let find, scan: [[Double]]
    let follow: [[[Double]]]
    let masks: [Mask]
    let pictures: [Expected]
    let seconds: Double?
    let faceCount: Int?

    func picture(_ file: String) throws -> RGBPicture {
        let rgb = [UInt8](try Golden.shared.data(file))
        let pixels = (0..<width * height).map { pixel in
            UInt32.packed { Float(rgb[3 * pixel + $0]) }
        }
        return RGBPicture(width: width, height: height, pixels: pixels)
    }
}
