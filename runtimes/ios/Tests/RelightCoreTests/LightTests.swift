import XCTest

@testable import RelightCore

final class LightTests: XCTestCase {
    func testPositionAndPowerMatchPython() throws {
        let vectors = try Golden.shared.vectors.lights
        for vector in vectors {
            let position = try XCTUnwrap(vector.position)
            XCTAssert(near(position, vector.light.position, within: 1e-6))
            XCTAssert(near(try XCTUnwrap(vector.power), vector.light.power, within: 1e-5))
            let at = position.map(Double.init)
            XCTAssert(near(position, Light(x: at[0], y: at[1], z: at[2]).position, within: 1e-6))
        }
    }

    func testPresetsMatchPython() throws {
        let ours: [String: Lighting] = [
            "natural": .natural, "loop": .loop, "rembrandt": .rembrandt, "split": .split,
            "butterfly": .butterfly, "rim": .rim, "sunset": .sunset, "neon": .neon,
        ]
        XCTAssertEqual(try Golden.shared.vectors.presets.mapValues(\.value), ours)
    }

    func testABadValueIsNamed() {
        let mistakes = [
            "elevation": Lighting(Light(elevation: 91)), "azimuth": Lighting(Light(azimuth: .nan)),
            "distance": Lighting(Light(x: 0, y: 0, z: 0)), "ambient": Lighting([], ambient: -1),
        ]
        for (name, lighting) in mistakes { assertThrows(mentioning: name, lighting.check) }
    }
}
