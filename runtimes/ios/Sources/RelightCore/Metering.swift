import Foundation

private let samples = 96
private let faceSamples = 16
private let burntLevel: Float = 0.92
private let wellExposed = 0.8
private let mostLift = 1.4

/// Fits the default light to a photo, as a photographer would.
func meter(_ subject: Subject) -> Lighting {
    var key = Lighting.natural.lights[0]
    let (usualAmbient, main) = (Lighting.natural.ambient, subject.faces[0])
    let head = subject.crop(main, size: samples)
    let grid = Grid(main.around(0.6), faceSamples, faceSamples)
    let face = subject.photo.sample(grid, pad: false)

    // A key against the light that is there would cancel it, and leave the face flat.
    func cheek(_ columns: Range<Int>) -> Double {
        face.plane(face.luma).cut(grid.part(columns: columns, rows: 0..<faceSamples)).mean + 0.01
    }
    let (left, right) = (cheek(0..<faceSamples / 2), cheek(faceSamples / 2..<faceSamples))
    key.azimuth *= interpolate(left / right, (1.04, 1), (1.16, -1))

    // Exposure is read from highlights, such as eyes, so dark skin is not taken for dim.
    let lift = (wellExposed / max(brightness(head.image, 99.8), 0.01)).clamped(1, mostLift)
    let room = interpolate(brightness(face, 75), (0.7, 1), (0.95, 0.75))

    // Burnt-out hair turns grey if it is dimmed, so the sun stays and the key becomes a fill.
    let aboveTheChin = 0..<samples * (samples * 2 / 3)
    let burnt = Double(aboveTheChin.filter { head.image.luma($0) > burntLevel }.count)
    let covered = Double(head.mask.values[aboveTheChin].reduce(1, +))
    let ambient = interpolate(burnt / covered, (0.04, usualAmbient), (0.12, 1))
    key.intensity = key.intensity * pow(lift, Contract.gamma) * room - (ambient - usualAmbient)
    return Lighting(key, ambient: ambient)
}

private func brightness(_ image: Raster, _ percent: Double) -> Double {
    percentile(image.plane(image.brightest).values.map(Double.init), percent)
}
