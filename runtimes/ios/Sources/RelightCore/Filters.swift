import Foundation

// Separable filters, with the same borders as the OpenCV calls of the Python pipeline.

/// For each of `count` outputs along one axis, `width` inputs and their weights.
private struct Taps {
    let count: Int
    let width: Int
    let all: [(source: Int, weight: Float)]

    init(count: Int, width: Int, tap: (_ output: Int, _ tap: Int) -> (Int, Float)) {
        (self.count, self.width) = (count, width)
        all = (0..<count * width).map { tap($0 / width, $0 % width) }
    }

    static func bilinear(
        _ inputs: Int, _ count: Int, start: Double, step: Double, pad: Bool
    ) -> Taps {
        Taps(count: count, width: 2) { output, tap in
            let at = start + (Double(output) + 0.5) * step - 0.5
            let fraction = Float(at - floor(at))
            let source = Int(floor(at)) + tap
            let inside = source.clamped(0, inputs - 1)
            let weight = tap == 0 ? 1 - fraction : fraction
            return (inside, pad && inside != source ? 0 : weight)
        }
    }
}

private func reflected(_ index: Int, _ count: Int) -> Int {
    let period = max(2 * count - 2, 1)
    let folded = abs(index) % period
    return folded < count ? folded : period - folded
}

extension Raster {
    /// Bilinear samples of a raster that covers `window`. Beyond it: its edge, or zero if `pad`.
    func resampled(from window: Window, onto: Grid, pad: Bool = false) -> Raster {
        let own = Grid(window, columns, rows)
        let left = (onto.window.left - window.left) / own.across
        let top = (onto.window.top - window.top) / own.down
        return filtered(
            .bilinear(columns, onto.columns, start: left, step: onto.across / own.across, pad: pad),
            .bilinear(rows, onto.rows, start: top, step: onto.down / own.down, pad: pad))
    }

    func resized(like other: Raster) -> Raster { resized(other.columns, other.rows) }

    func shrunk(by factor: Int) -> Raster {
        let width = max(columns / factor, 1)
        var raster = self
        while raster.columns > 2 * width + 1 {
            raster = raster.resized(raster.columns / 2, max(raster.rows / 2, 1))
        }
        return raster.resized(width, max(rows / factor, 1))
    }

    func boxBlurred(width: Int) -> Raster { convolved([Float](repeating: 1, count: width)) }

    func blurred(sigma: Double, width: Int? = nil) -> Raster {
        let radius = (width ?? Int((8 * sigma + 1).rounded())) / 2
        return convolved((-radius...radius).map { exp(-squared(Float($0) / Float(sigma)) / 2) })
    }

    func pyramidDown() -> Raster { convolved([1, 4, 6, 4, 1], stride: 2) }

    func pyramidUp(like other: Raster) -> Raster {
        let weights: [[Float]] = [[0.125, 0.75, 0.125], [0, 0.5, 0.5]]
        func taps(_ inputs: Int, _ count: Int) -> Taps {
            Taps(count: count, width: 3) { output, tap in
                let source = min(output / 2 + tap - 1, inputs - 1)
                return (reflected(source, inputs), weights[output % 2][tap])
            }
        }
        return filtered(taps(columns, other.columns), taps(rows, other.rows))
    }

    /// The least value of a plane within `radius` pixels each way.
    func eroded(radius: Int) -> Raster {
        func along(_ source: Raster, step: Int, count: Int) -> Raster {
            source.plane { pixel in
                let at = pixel / step % count
                let (before, after) = (min(radius, at), min(radius, count - 1 - at))
                return (-before...after).reduce(.infinity) { min($0, source[pixel + $1 * step]) }
            }
        }
        return along(along(self, step: 1, count: columns), step: columns, count: rows)
    }

    private func resized(_ width: Int, _ height: Int) -> Raster {
        let unit = Window.between(0, 0, 1, 1)
        return resampled(from: unit, onto: Grid(unit, width, height))
    }

    private func convolved(_ kernel: [Float], stride: Int = 1) -> Raster {
        let total = kernel.reduce(0, +)
        func taps(_ inputs: Int) -> Taps {
            Taps(count: (inputs + stride - 1) / stride, width: kernel.count) { output, tap in
                (reflected(output * stride + tap - kernel.count / 2, inputs), kernel[tap] / total)
            }
        }
        return filtered(taps(columns), taps(rows))
    }

    /// The pass along rows is the slower, so it runs where there are fewer rows.
    private func filtered(_ across: Taps, _ down: Taps) -> Raster {
        down.count < rows
            ? alongColumns(down).alongRows(across) : alongRows(across).alongColumns(down)
    }

    private func alongRows(_ taps: Taps) -> Raster {
        var result = Raster(columns: taps.count, rows: rows, channels: channels)
        result.values.withUnsafeMutableBufferPointer { output in
            for row in 0..<rows {
                for column in 0..<taps.count {
                    let to = (row * taps.count + column) * channels
                    for index in column * taps.width..<(column + 1) * taps.width {
                        let (source, weight) = taps.all[index]
                        let from = (row * columns + source) * channels
                        for i in 0..<channels { output[to + i] += values[from + i] * weight }
                    }
                }
            }
        }
        return result
    }

    private func alongColumns(_ taps: Taps) -> Raster {
        let length = columns * channels
        var result = Raster(columns: columns, rows: taps.count, channels: channels)
        result.values.withUnsafeMutableBufferPointer { output in
            for (index, tap) in taps.all.enumerated() {
                let (to, from) = (index / taps.width * length, tap.source * length)
                for i in 0..<length { output[to + i] += values[from + i] * tap.weight }
            }
        }
        return result
    }
}
