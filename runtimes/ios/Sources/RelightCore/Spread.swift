import Foundation

private let bodyCells = 16  // Across a crop.
private let mostBodyCells = 256.0  // Across the canvas.
private let bodyDarkest: Float = 0.15  // An offset on black cloth would pass for a huge gain.
private let noColour: Float = 0.01
private let feather: Float = 0.12
private let territorySharpness: Float = 6

/// One face's crop, at the size of its maps.
struct Patch {
    let face: Face
    /// How far it has faded in.
    let presence: Float
    let pixels: Raster
    let probe: Raster
    /// The maps mean nothing outside the mask, and little on its very edge.
    let known: Raster
    let fill: Filler
    private let monochrome: Bool

    init(face: Face, crop: Crop, presence: Float) {
        let pixels = crop.image.shrunk(by: Contract.mapStride)
        (self.face, self.presence, self.pixels) = (face, presence, pixels)
        probe = pixels.map { max($0, bodyDarkest) }
        known = crop.mask.shrunk(by: Contract.mapStride).map { ramp($0, 0.3, 0.9) + 1e-6 }
            .eroded(radius: 1)
        fill = Filler(known: known)
        monochrome = pixels.values.indices.allSatisfy { i in
            abs(pixels[i] - pixels.luma(i / 3)) < noColour
        }
    }

    /// The network has its own idea of skin, which must not colour a black-and-white photo.
    func untinted(_ maps: Maps) -> Maps {
        monochrome ? maps.map { raster in raster.each { pixel, _ in raster.luma(pixel) } } : maps
    }

    func weight(on grid: Grid, among patches: [Patch]) -> Raster {
        let rivals = patches.filter { $0.face.crop.within(face.crop).area > 0 }
        let (centreX, centreY, side) = (Float(face.x), Float(face.y), Float(face.crop.width))
        func fade(_ distance: Float) -> Float { ramp(0.5 - abs(distance) / side, 0, feather) }
        return grid.plane { x, y in
            let weight = fade(x - centreX) * fade(y - centreY) * presence
            if rivals.count == 1 { return weight }
            let claims: Float = rivals.reduce(0) { $0 + $1.claim(x, y) }
            return weight * claim(x, y) / claims
        }
    }

    private func claim(_ x: Float, _ y: Float) -> Float {
        exp(-territorySharpness * squared(face.distance(x, y))) * presence + 1e-20
    }
}

/// Carries each face's maps onto the canvas. A smooth gain lies under everything, and each face's
/// own maps fade in over it, so nothing is lit twice and no crop's edge shows.
struct Spread {
    private let canvas: Grid
    private let patches: [Patch]
    private let body: Grid
    private let before: Raster
    private let fill: Filler
    private let weights: [Raster]

    init(canvas: Grid, patches: [Patch]) {
        let window = canvas.window
        let smallest = patches.reduce(Double.infinity) { min($0, $1.face.crop.width) }
        let cell = max(smallest / Double(bodyCells), window.longerSide / mostBodyCells)
        (self.canvas, self.patches) = (canvas, patches)
        body = Grid(window, Int(ceil(window.width / cell)), Int(ceil(window.height / cell)))
        before = gather(patches.map { $0.probe.times($0.known) }, of: patches, onto: body)
        let coverage = gather(patches.map(\.known), of: patches, onto: body)
        fill = Filler(known: coverage.map { min($0, 1) })
        weights = patches.map { $0.weight(on: canvas.part($0.face.crop).grid, among: patches) }
    }

    /// From one pair of maps for each patch, to one pair for the canvas.
    func callAsFunction(_ lit: [Maps]) -> Maps {
        let probes = zip(patches, lit).map { $1.applied(to: $0.probe).times($0.known) }
        let after = gather(probes, of: patches, onto: body)
        let ratio = after.each { _, i in after[i] / (before[i] + 1e-12) }
        let smooth = fill(ratio).resampled(from: body.window, onto: canvas)
        var result = Maps(gain: smooth, offset: smooth.map { _ in 0 })
        for (index, patch) in patches.enumerated() {
            let (crop, weight) = (patch.face.crop, weights[index])
            let part = canvas.part(crop)
            let maps = lit[index].map { patch.fill($0).resampled(from: crop, onto: part.grid) }
            part.forEach(channels: 3) { own, whole in
                result.gain[whole] += (maps.gain[own] - smooth[whole]) * weight[own / 3]
                result.offset[whole] += maps.offset[own] * weight[own / 3]
            }
        }
        return result
    }
}

private func gather(_ rasters: [Raster], of patches: [Patch], onto body: Grid) -> Raster {
    var sum = Raster(columns: body.columns, rows: body.rows, channels: rasters[0].channels)
    for (raster, patch) in zip(rasters, patches) {
        let cells = raster.shrunk(by: raster.rows / bodyCells)
            .resampled(from: patch.face.crop, onto: body, pad: true)
        for i in cells.values.indices { sum[i] += cells[i] * patch.presence }
    }
    return sum
}
