import XCTest

@testable import RelightCore

final class PictureTests: XCTestCase {
    private func prepare(
        _ name: String, backend: Backend = PlaybackBackend(), bundle: ModelBundle? = nil
    ) throws -> (Shot, Still) {
        let shot = try XCTUnwrap(Golden.shared.vectors.stills[name])
        let network = try Network(bundle: bundle ?? Golden.shared.bundle(), backend: backend)
        let finder = PlaybackFinder(shot).finder
        return (shot, try Still(shot.picture(shot.photo), network: network, finder: finder))
    }

    private func assertWithinOneLevel(_ what: String, _ expected: RGBPicture, _ relit: Relit) {
        var (worst, differing) = (Float(0), 0)
        for (a, b) in zip(expected.pixels, relit.composite().pixels) {
            for channel in 0..<3 where a.channel(channel) != b.channel(channel) {
                worst = max(worst, abs(a.channel(channel) - b.channel(channel)))
                differing += 1
            }
        }
        print("\(what): \(differing) of \(3 * expected.pixels.count) values differ, by \(worst)")
        XCTAssertLessThanOrEqual(worst, 1, what)
    }

    func testStillsMatchPython() throws {
        func numbers(_ it: Lighting) -> [Double] {
            [it.lights[0].azimuth, it.lights[0].intensity, it.ambient]
        }
        let names = try Golden.shared.vectors.stills.keys
        for name in names {
            let (shot, still) = try prepare(name)
            for expected in shot.pictures {
                let relit = try still.light(expected.lighting.value)
                assertWithinOneLevel(name, try shot.picture(expected.file), relit)
            }
            let suggested = shot.pictures[0].lighting.value
            XCTAssert(near(numbers(suggested), numbers(still.suggested), within: 0.02))
        }
    }

    func testASplitBundleGivesTheSamePicture() throws {
        let split = try Golden.shared.bundle { path, data in
            path == "manifest.json" ? try Golden.shared.data("coreml/split-\(path)") : data
        }
        let (shot, still) = try prepare("grey close-up", bundle: split)
        let relit = try still.light(shot.pictures[1].lighting.value)
        assertWithinOneLevel("split", try shot.picture(shot.pictures[1].file), relit)
    }

    func testFramesMatchPython() throws {
        let frames = try Golden.shared.vectors.frames
        let playback = PlaybackFinder(frames[0])
        let network = try Network(bundle: Golden.shared.bundle(), backend: PlaybackBackend())
        let stream = FrameStream(network: network, finder: playback.finder)
        for (index, shot) in frames.enumerated() {
            playback.shot = shot
            let (frame, expected) = (try shot.picture(shot.photo), shot.pictures[0])
            let seconds = try XCTUnwrap(shot.seconds)
            let relit = try stream.light(frame, expected.lighting.value, at: seconds)
            XCTAssertEqual(stream.faceCount, shot.faceCount)
            assertWithinOneLevel("frame \(index)", try shot.picture(expected.file), relit)
        }
    }

    func testOnlyALightThatMovesRunsTheNetwork() throws {
        var runs = 0
        let (_, still) = try prepare("grey close-up", backend: PlaybackBackend { runs += 1 })
        var dimmer = Lighting.neon
        dimmer.lights[0].intensity = 0.5
        for lighting in [.neon, dimmer] { _ = try still.light(lighting) }
        XCTAssertEqual(runs, 2)
    }

    func testAPhotoWithNoFaceIsRefused() throws {
        let blank = try XCTUnwrap(Golden.shared.vectors.frames.last)
        let finder = PlaybackFinder(blank).finder
        assertThrows(mentioning: "no face") {
            try finder.find(in: blank.picture(blank.photo), size: 256)
        }
    }

    func testNonFiniteMapsAreAnError() throws {
        let (_, still) = try prepare("grey close-up", backend: PlaybackBackend(fault: .nan))
        assertThrows(mentioning: "no finite gain") { try still.light(.neon) }
    }
}
