import XCTest

@testable import RelightCore

/// Answers as Python's detectors and segmenter did.
final class PlaybackFinder: FaceFinder, Segmenter {
    var shot: Shot { didSet { followed = 0 } }
    private var followed = 0

    init(_ shot: Shot) { self.shot = shot }

    var finder: SubjectFinder { SubjectFinder(faces: self, segmenter: self) }

    func find(in photo: Pyramid) -> [Face] { faces(shot.find) }

    func scan(_ photo: Pyramid, known: [Face]) -> [Face] { faces(shot.scan) }

    func follow(_ face: Face, in photo: Pyramid) throws -> Face? {
        defer { followed += 1 }
        return faces(try XCTUnwrap(shot.follow.dropFirst(followed).first)).first
    }

    func segment(_ window: Window, of photo: Pyramid) throws -> Raster {
        let asked = [window.left, window.top, window.width, window.height]
        let match = shot.masks.first { near($0.window, asked, within: 1e-3) }
        let mask = try XCTUnwrap(match, "Python never asked about \(window)")
        let values = try Golden.shared.data(mask.file).floats
        return Raster(columns: mask.side, rows: mask.side) { pixel, _ in values[pixel] }
    }

    private func faces(_ rows: [[Double]]) -> [Face] {
        rows.map { Face(x: $0[0], y: $0[1], side: $0[2]) }
    }
}

/// Answers as the network did, times `fault`, if it is asked what Python asked.
struct PlaybackBackend: Backend {
    var name = "playback"
    var fault: Float = 1
    var onRun: () throws -> Void = {}

    func load(_ graph: GraphSpec) throws -> Runner {
        let calls = try Golden.shared.calls
        return { inputs, wanted in
            XCTAssertEqual(Set(inputs.keys), Set(graph.inputs.map(\.name)))
            let image = inputs["image"] ?? inputs["features"] ?? []
            guard let light = inputs["light"] else { return ["features": image] }
            try onRun()
            let call = calls.first {
                near($0["light"] ?? [], light, within: 1e-5)
                    && near($0["image"] ?? [], image, within: 1.1 / 255)
            }
            return try XCTUnwrap(call, "Python never ran the network on this")
                .filter { wanted.contains($0.key) }.mapValues { $0.map { $0 * fault } }
        }
    }
}

func near<T: FloatingPoint>(_ a: [T], _ b: [T], within tolerance: T) -> Bool {
    a.count == b.count && zip(a, b).allSatisfy { abs($0 - $1) <= tolerance }
}

func assertThrows(mentioning cause: String, line: UInt = #line, _ work: () throws -> Any) {
    XCTAssertThrowsError(try work(), line: line) {
        XCTAssert($0.localizedDescription.contains(cause), "\($0) does not mention \(cause)")
    }
}
