import Foundation

/// Lights, and how much of the photo's own light stays: 0 is none and 1 is all.
public struct Lighting: Equatable, Sendable {
    public static let defaultAmbient = 0.4

    public var lights: [Light]
    public var ambient: Double

    public init(_ lights: [Light], ambient: Double = Lighting.defaultAmbient) {
        (self.lights, self.ambient) = (lights, ambient)
    }

    public init(_ light: Light, ambient: Double = Lighting.defaultAmbient) {
        self.init([light], ambient: ambient)
    }

    public static let natural = Lighting(lamp(38, 18, 1.25), ambient: 0.5)
    public static let loop = Lighting(lamp(40, 25, 1.3), ambient: 0.2)
    public static let rembrandt = Lighting(lamp(55, 32, 1.6), ambient: 0.08)
    public static let butterfly = Lighting(lamp(0, 38, 1.3), ambient: 0.2)
    public static let split = Lighting(lamp(85, 5, 2.2), ambient: 0.04)
    public static let rim = Lighting([lamp(130, 20, 2.2), lamp(-130, 20, 2.2)], ambient: 0.5)
    public static let sunset = Lighting(
        [
            Light(azimuth: -55, elevation: 10, intensity: 1.3, kelvin: 3600),
            Light(azimuth: 60, elevation: 30, intensity: 0.15, kelvin: 12000),
        ], ambient: 0.2)
    public static let neon = Lighting(
        [
            Light(azimuth: -65, elevation: 10, intensity: 1.6, colour: 0xff4fa3),
            Light(azimuth: 65, elevation: 10, intensity: 1.6, colour: 0x4f8cff),
        ], ambient: 0.1)

    private static func lamp(_ azimuth: Double, _ elevation: Double, _ intensity: Double) -> Light {
        Light(azimuth: azimuth, elevation: elevation, intensity: intensity)
    }

    func check() throws {
        try require("ambient", ambient, in: 0...4)
        for light in lights { try light.check() }
    }
}
