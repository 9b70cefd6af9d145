import Foundation

/// A point light. Positive azimuth is to the picture's right, and positive elevation is above.
///
/// Angles are degrees, and distance is in rig radii of 1.5 m. Brightness is intensity / distance²,
/// and a frontal light of brightness 1 leaves a face about as bright as it was.
public struct Light: Equatable, Sendable {
    public static let whiteKelvin = 6500.0

    public var azimuth: Double
    public var elevation: Double
    public var intensity: Double
    public var distance: Double
    /// A gel in front of the lamp, as 0xRRGGBB.
    public var colour: UInt32
    public var kelvin: Double

    public init(
        azimuth: Double = 0, elevation: Double = 0, intensity: Double = 1, distance: Double = 1,
        colour: UInt32 = 0xffffff, kelvin: Double = Light.whiteKelvin
    ) {
        (self.azimuth, self.elevation, self.intensity) = (azimuth, elevation, intensity)
        (self.distance, self.colour, self.kelvin) = (distance, colour, kelvin)
    }

    /// x points to the picture's right, y toward the camera and z up, in rig radii.
    public init(x: Double, y: Double, z: Double, intensity: Double = 1) {
        self.init(
            azimuth: atan2(x, y) / Self.degree, elevation: atan2(z, hypot(x, y)) / Self.degree,
            intensity: intensity, distance: hypot(hypot(x, y), z))
    }

    private static let degree = Double.pi / 180
    private static let secondRadiationConstant = 1.4388e7  // In nanometre kelvins.
    private static let primaryNanometres = [610.0, 550.0, 465.0]
    private static let linearLuminance = [0.2126, 0.7152, 0.0722]

    var position: [Float] {
        let (around, up) = (azimuth * Self.degree, elevation * Self.degree)
        let direction: [Double] = [cos(up) * sin(around), cos(up) * cos(around), sin(up)]
        return direction.map { Float(distance * $0) }
    }

    /// Intensity in linear red, green and blue, by Planck's law at each primary.
    var power: [Float] {
        let lamp = Self.primaryNanometres.map { wavelength -> Double in
            let scale = Self.secondRadiationConstant / wavelength
            return expm1(scale / Self.whiteKelvin) / expm1(scale / kelvin)
        }
        let luminance = zip(lamp, Self.linearLuminance).map(*).reduce(0, +)
        return (0..<3).map { channel in
            let gel = pow(Double(colour.channel(channel)) / 255, Contract.gamma)
            return Float(intensity * gel * lamp[channel] / luminance)
        }
    }

    func check() throws {
        try require("azimuth", azimuth, in: -360...360)
        try require("elevation", elevation, in: -90...90)
        try require("intensity", intensity, in: 0...100)
        try require("distance", distance, in: 0.1...100)
        try require("kelvin", kelvin, in: 1500...15000)
    }
}

func require(_ name: String, _ value: Double, in range: ClosedRange<Double>) throws {
    guard range.contains(value) else {
        throw RelightError.invalidInput(
            "\(name) must be from \(range.lowerBound) to \(range.upperBound), not \(value)")
    }
}
