import Foundation

/// Floats in rows, with each pixel's channels side by side.
package struct Raster {
    package let columns: Int
    package let rows: Int
    let channels: Int
    var values: [Float]

    init(columns: Int, rows: Int, channels: Int = 1) {
        (self.columns, self.rows, self.channels) = (columns, rows, channels)
        values = [Float](repeating: 0, count: columns * rows * channels)
    }

    /// From each pixel's index and each value's.
    @inline(__always)
    init(columns: Int, rows: Int, channels: Int = 1, value: (_ pixel: Int, _ i: Int) -> Float) {
        self.init(columns: columns, rows: rows, channels: channels)
        values.withUnsafeMutableBufferPointer { buffer in
            for pixel in 0..<columns * rows {
                for i in pixel * channels..<(pixel + 1) * channels { buffer[i] = value(pixel, i) }
            }
        }
    }

    /// One 8-bit plane, whose rows may be padded.
    package init(bytes: UnsafeRawPointer, columns: Int, rows: Int, bytesPerRow: Int) {
        self.init(columns: columns, rows: rows) { pixel, _ in
            let offset = pixel / columns * bytesPerRow + pixel % columns
            return Float(bytes.load(fromByteOffset: offset, as: UInt8.self)) / 255
        }
    }

    /// From three whole planes, one after another, as Core ML gives them.
    init(planar: [Float], side: Int) {
        self.init(columns: side, rows: side, channels: 3) { pixel, i in
            planar[(i - 3 * pixel) * side * side + pixel]
        }
    }

    var planar: [Float] {
        let pixels = columns * rows
        return values.indices.map { values[$0 % pixels * channels + $0 / pixels] }
    }

    /// Red, green, blue and this alpha for each pixel, as Core Image takes them.
    package func rgba(alpha: Float) -> [Float] {
        Raster(columns: columns, rows: rows, channels: 4) { pixel, i in
            i % 4 == 3 ? alpha : self[i - pixel]
        }.values
    }

    subscript(index: Int) -> Float {
        get { values[index] }
        set { values[index] = newValue }
    }

    var mean: Double { values.reduce(0) { $0 + Double($1) } / Double(values.count) }

    func luma(_ pixel: Int) -> Float {
        Contract.luma(self[3 * pixel], self[3 * pixel + 1], self[3 * pixel + 2])
    }

    func brightest(_ pixel: Int) -> Float {
        max(self[3 * pixel], self[3 * pixel + 1], self[3 * pixel + 2])
    }

    @inline(__always) func map(_ change: (Float) -> Float) -> Raster {
        each { _, i in change(self[i]) }
    }

    /// A raster of this shape.
    @inline(__always) func each(_ value: (_ pixel: Int, _ i: Int) -> Float) -> Raster {
        Raster(columns: columns, rows: rows, channels: channels, value: value)
    }

    /// A raster of this size with one channel.
    @inline(__always) func plane(_ value: (_ pixel: Int) -> Float) -> Raster {
        Raster(columns: columns, rows: rows) { pixel, _ in value(pixel) }
    }

    func times(_ plane: Raster) -> Raster { each { pixel, i in self[i] * plane[pixel] } }

    func cut(_ part: Part) -> Raster {
        var result = Raster(columns: part.grid.columns, rows: part.grid.rows, channels: channels)
        part.forEach(channels: channels) { own, whole in result[own] = self[whole] }
        return result
    }

    /// Moves toward `target`, by one rate for each pixel.
    func towards(_ target: Raster, rate: Raster) -> Raster {
        each { pixel, i in self[i] + (target[i] - self[i]) * rate[pixel] }
    }
}

@inline(__always) func sumOverChannels(_ pixel: Int, _ term: (Int) -> Float) -> Float {
    let first = 3 * pixel
    return term(first) + term(first + 1) + term(first + 2)
}
