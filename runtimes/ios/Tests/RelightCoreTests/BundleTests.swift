import XCTest

@testable import RelightCore

final class BundleTests: XCTestCase {
    private let crashing = PlaybackBackend(name: "crashing") {
        throw RelightError.backend("no driver")
    }

    private func assertRefused(_ cause: String, edit: @escaping (String, Data) throws -> Data) {
        assertThrows(mentioning: cause) {
            try Selection(bundle: Golden.shared.bundle(edit: edit), backends: [PlaybackBackend()])
        }
    }

    func testAManifestThatCouldBeMisreadIsRefused() {
        let edits = [
            ("\"format_version\": 1", "\"format_version\": 2", "format 2"),
            ("\"coreml\"", "\"tflite\"", "--target coreml"),
            ("RGB8", "NHWC", "its inputs"),
            ("\"gain\"", "\"albedo\"", "no output"),
            ("\"reference/", "\"../", "not a file in it"),
            ("\"file\": \"model\"", "\"file\": \"other\"", "no hash"),
            ("\"relight\": {", "\"denoise\": {", "does not know"),
            ("\"relight\": {", "\"estimate\": {", "it estimates light"),
            ("}", "", "damaged"),
        ]
        for (old, new, cause) in edits {
            assertRefused(cause) { path, data in
                guard path == "manifest.json" else { return data }
                let text = String(decoding: data, as: UTF8.self)
                return Data(text.replacingOccurrences(of: old, with: new).utf8)
            }
        }
    }

    func testAMissingOrAlteredFileIsNamed() {
        for file in ["model", "reference/call_0/gain.bin"] {
            assertRefused("\(file) is truncated") { $0 == file ? $1.prefix(8) : $1 }
            assertRefused("\(file) is missing") { path, data in
                guard path != file else { throw CocoaError(.fileNoSuchFile) }
                return data
            }
        }
    }

    func testReplayScoresMatchPython() throws {
        let (bundle, vectors) = try (Golden.shared.bundle(), Golden.shared.vectors)
        let network = try Network(bundle: bundle, backend: PlaybackBackend(fault: vectors.fault))
        let scores = try Replay(bundle: bundle, network: network).scores
        for name in Network.mapNames {
            let expected = try XCTUnwrap(vectors.faultyScores[name])
            XCTAssertEqual(try XCTUnwrap(scores[name]), expected, accuracy: 0.01)
        }
    }

    func testABackendThatCrashesOrMiscomputesGivesWayToTheNext() throws {
        let bundle = try Golden.shared.bundle()
        let faulty = PlaybackBackend(name: "faulty", fault: try Golden.shared.vectors.fault)
        let sound = PlaybackBackend(name: "sound")
        let selection = try Selection(bundle: bundle, backends: [crashing, faulty, sound])
        XCTAssertEqual(selection.network.backend.name, "sound")
        XCTAssertEqual(selection.rejected[0], "crashing: no driver")
        XCTAssert(selection.rejected[1].hasPrefix("faulty: gain replays at"))
        assertThrows(mentioning: "nothing runs") {
            try Selection(bundle: bundle, backends: [crashing])
        }
    }

    func testACancelledSelfTestStops() throws {
        var runs = 0
        let backend = PlaybackBackend(name: "counting") { runs += 1 }
        let bundle = try Golden.shared.bundle()
        XCTAssertThrowsError(
            try SelfTest(
                bundle: bundle, backends: [backend, backend], hardware: "test",
                sustain: .seconds(30), isCancelled: { true })
        ) { XCTAssert($0 is CancellationError) }
        XCTAssertEqual(runs, 1)
    }

    /// tests/mobile/conftest.py checks what this writes against the commands' own reports.
    func testTheSelfTestReportsEachBackend() throws {
        let start = ContinuousClock.now
        var elapsed = Duration.zero
        let throttling = PlaybackBackend(name: "throttling") {
            elapsed += .milliseconds(elapsed < .seconds(1) ? 50 : 100)
        }
        let nan = PlaybackBackend(name: "nan", fault: .nan) { elapsed += .seconds(1) }
        let test = try SelfTest(
            bundle: Golden.shared.bundle(), backends: [throttling, nan, crashing],
            hardware: "test", sustain: .seconds(2), now: { start + elapsed })
        try Golden.shared.write(test.benchJSON, to: "bench.json")
        try Golden.shared.write(test.parityJSON, to: "parity.json")
        XCTAssertFalse(test.passed)
        XCTAssert(test.verdict.hasSuffix("golden on throttling."))
    }
}
