import Foundation

private let knee: Float = 0.7  // Relit values above this are compressed.
private let bleach: Float = 0.9  // How far a highlight pales, for the brightness that it loses.
private let darkest: Float = 0.01

/// relit = pixel * gain + offset, on gamma-encoded values from 0 to 1.
package struct Maps {
    package var gain: Raster
    package var offset: Raster

    func map(_ change: (Raster) -> Raster) -> Maps {
        Maps(gain: change(gain), offset: change(offset))
    }

    func applied(to pixels: Raster) -> Raster {
        pixels.each { _, i in pixels[i] * gain[i] + offset[i] }
    }

    /// With highlights rolled off, and fading to the identity as `weight` falls to 0.
    func finished(for pixels: Raster, weight: Raster) -> Maps {
        let relit = applied(to: pixels)
        let whites = gain.each { _, i in gain[i] + offset[i] }
        var result = self
        for pixel in weight.values.indices {
            let (share, peak) = (weight[pixel], relit.brightest(pixel))
            let scale = rollOff(peak: max(peak, knee), white: max(whites.brightest(pixel), 1))
            let pale = (1 - scale) * bleach
            let (coloured, glow) = (share * scale * (1 - pale), share * scale * pale * peak)
            for i in 3 * pixel..<3 * pixel + 3 {
                result.gain[i] = 1 - share + coloured * gain[i]
                result.offset[i] = coloured * offset[i] + glow
            }
        }
        return result
    }

    /// Light adds in linear values. These maps are that sum's tangent at `pixels`.
    static func sum(_ lights: [(Maps, power: [Float])], ambient: Float, at pixels: Raster) -> Maps {
        let (decode, encode) = (Float(Contract.gamma - 1), Float(1 / Contract.gamma - 1))
        let probe = pixels.map { max($0, darkest) }
        var sum = Maps(gain: probe.map { ambient * pow($0, decode) }, offset: probe.map { _ in 0 })
        for (maps, power) in lights {
            for (i, relit) in maps.applied(to: probe).values.enumerated() {
                let weight = power[i % 3] * pow(max(relit, 0), decode)
                sum.gain[i] += weight * maps.gain[i]
                sum.offset[i] += weight * maps.offset[i]
            }
        }
        let scale = sum.applied(to: probe).map { pow(max($0, 1e-9), encode) }
        return sum.map { raster in raster.each { _, i in raster[i] * scale[i] } }
    }
}

/// Reinhard's curve above the knee, as a scale that takes `white` to 1.
private func rollOff(peak: Float, white: Float) -> Float {
    let excess = peak - knee
    let strength: Float = 1 / (1 - knee) - 1 / (white - knee)
    let squeeze = excess * strength
    return 1 - excess * squeeze / ((1 + squeeze) * peak)
}
