import Foundation

/// In the photo's pixels. Pixel (0, 0) covers 0 to 1 on both axes.
package struct Window: Hashable {
    package let left: Double
    package let top: Double
    package let width: Double
    package let height: Double

    package var right: Double { left + width }
    package var bottom: Double { top + height }
    var area: Double { max(width, 0) * max(height, 0) }
    var longerSide: Double { max(width, height) }

    func within(_ other: Window) -> Window {
        .between(
            max(left, other.left), max(top, other.top),
            min(right, other.right), min(bottom, other.bottom))
    }

    func grown(by margin: Double) -> Window {
        .between(left - margin, top - margin, right + margin, bottom + margin)
    }

    func towards(_ target: Window, rate: Double) -> Window {
        func moved(_ edge: KeyPath<Window, Double>) -> Double {
            self[keyPath: edge] + (target[keyPath: edge] - self[keyPath: edge]) * rate
        }
        return .between(moved(\.left), moved(\.top), moved(\.right), moved(\.bottom))
    }

    static func between(_ left: Double, _ top: Double, _ right: Double, _ bottom: Double) -> Self {
        Window(left: left, top: top, width: right - left, height: bottom - top)
    }

    static func enclosing(_ windows: [Window]) -> Window {
        windows.dropFirst().reduce(windows[0]) { a, b in
            .between(
                min(a.left, b.left), min(a.top, b.top),
                max(a.right, b.right), max(a.bottom, b.bottom))
        }
    }
}

/// The pixels of a raster that covers a window.
struct Grid {
    let window: Window
    let columns: Int
    let rows: Int

    init(_ window: Window, _ columns: Int, _ rows: Int) {
        (self.window, self.columns, self.rows) = (window, columns, rows)
    }

    var across: Double { window.width / Double(columns) }
    var down: Double { window.height / Double(rows) }

    /// One value for the centre of each pixel.
    @inline(__always) func plane(_ value: (_ x: Float, _ y: Float) -> Float) -> Raster {
        let xs = (0..<columns).map { Float(window.left + (Double($0) + 0.5) * across) }
        let ys = (0..<rows).map { Float(window.top + (Double($0) + 0.5) * down) }
        return Raster(columns: columns, rows: rows) { pixel, _ in
            value(xs[pixel % columns], ys[pixel / columns])
        }
    }

    /// The pixels that touch `other`, at least one.
    func part(_ other: Window) -> Part {
        func span(_ start: Double, _ stop: Double, _ pitch: Double, _ count: Int) -> Range<Int> {
            let first = Int(floor(start / pitch)).clamped(0, count - 1)
            return first..<Int(ceil(stop / pitch)).clamped(first + 1, count)
        }
        return part(
            columns: span(other.left - window.left, other.right - window.left, across, columns),
            rows: span(other.top - window.top, other.bottom - window.top, down, rows))
    }

    func part(columns xs: Range<Int>, rows ys: Range<Int>) -> Part {
        let covered = Window(
            left: window.left + Double(xs.lowerBound) * across,
            top: window.top + Double(ys.lowerBound) * down,
            width: Double(xs.count) * across, height: Double(ys.count) * down)
        let first = ys.lowerBound * columns + xs.lowerBound
        return Part(grid: Grid(covered, xs.count, ys.count), first: first, stride: columns)
    }
}

/// A rectangle of a grid's pixels.
struct Part {
    let grid: Grid
    let first: Int
    let stride: Int

    /// Visits each value, with its index in the part and in the whole.
    @inline(__always) func forEach(channels: Int = 1, _ visit: (_ own: Int, _ whole: Int) -> Void) {
        let length = grid.columns * channels
        for row in 0..<grid.rows {
            let start = (first + row * stride) * channels
            for i in 0..<length { visit(row * length + i, start + i) }
        }
    }
}
