import Foundation

private let fullCoverage: Float = 0.25
private let noCoverage: Float = 1e-12

/// Keeps a raster where it is known, and continues it ever more smoothly (push-pull).
struct Filler {
    private let coverages: [Raster]

    init(known: Raster) { coverages = Self.pyramid(known) }

    func callAsFunction(_ raster: Raster) -> Raster {
        let sums = Self.pyramid(raster.times(coverages[0]))
        let top = sums.count - 1
        var filled = sums[top].map { $0 / max(coverages[top][0], noCoverage) }
        for level in (0..<top).reversed() {
            let (sum, coverage) = (sums[level], coverages[level])
            let inherited = filled.pyramidUp(like: sum)
            let full = level == 0 ? 1 : fullCoverage
            filled = sum.each { pixel, i in
                let trust = min(coverage[pixel] / full, 1)
                let own = trust / max(coverage[pixel], noCoverage) * sum[i]
                return own + (1 - trust) * inherited[i]
            }
        }
        return filled
    }

    private static func pyramid(_ base: Raster) -> [Raster] {
        Array(sequence(first: base) { $0.columns * $0.rows > 1 ? $0.pyramidDown() : nil })
    }
}
