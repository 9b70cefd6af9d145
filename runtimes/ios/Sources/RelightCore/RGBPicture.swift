import Foundation

extension UInt32 {
    static let opaque: UInt32 = 0xff00_0000

    /// Red, green or blue of 0xAARRGGBB, from 0 to 255.
    func channel(_ index: Int) -> Float { Float((self &>> (16 - 8 * index)) & 0xff) }

    /// Each channel is rounded, and clamped to 0 to 255.
    @inline(__always) static func packed(alpha: UInt32 = .opaque, _ level: (Int) -> Float) -> Self {
        (0..<3).reduce(alpha) { colour, channel in
            let byte = UInt32(Float.minimum(Float.maximum(level(channel) + 0.5, 0), 255))
            return colour | byte &<< (16 - 8 * channel)
        }
    }
}

/// Upright sRGB pixels as 0xAARRGGBB, which in memory is Core Video's BGRA.
package struct RGBPicture {
    package let width: Int
    package let height: Int
    package var pixels: [UInt32]

    package init(width: Int, height: Int, pixels: [UInt32]) {
        precondition(pixels.count == width * height, "the pixels must fill the picture")
        (self.width, self.height, self.pixels) = (width, height, pixels)
    }

    /// From a (1, 3, side, side) tensor in [0, 1].
    package init(planar: [Float], side: Int) { self.init(Raster(planar: planar, side: side)) }

    init(_ raster: Raster) {
        let pixels = (0..<raster.columns * raster.rows).map { pixel in
            UInt32.packed { raster[3 * pixel + $0] * 255 }
        }
        self.init(width: raster.columns, height: raster.rows, pixels: pixels)
    }

    var window: Window { .between(0, 0, Double(width), Double(height)) }

    func halved() -> RGBPicture {
        let (columns, rows) = (width / 2, height / 2)
        let means = (0..<columns * rows).map { pixel -> UInt32 in
            let above = 2 * (pixel / columns * width + pixel % columns)
            let (a, b) = (pixels[above], pixels[above + 1])
            let (c, d) = (pixels[above + width], pixels[above + width + 1])
            return .packed { (a.channel($0) + b.channel($0) + c.channel($0) + d.channel($0)) / 4 }
        }
        return RGBPicture(width: columns, height: rows, pixels: means)
    }
}

/// A photo and its halvings, made on demand, so that no sample aliases.
package final class Pyramid {
    private var levels: [RGBPicture]

    init(_ picture: RGBPicture) { levels = [picture] }

    var picture: RGBPicture { levels[0] }
    package var window: Window { picture.window }

    /// What a detector sees of `part`, in its own shape. Beyond the photo is its edge.
    package func view(of part: Window, longerSide: Int) -> RGBPicture {
        func count(_ length: Double) -> Int {
            max(Int((length / part.longerSide * Double(longerSide)).rounded()), 1)
        }
        return RGBPicture(sample(Grid(part, count(part.width), count(part.height)), pad: false))
    }

    func sample(_ onto: Grid, pad: Bool) -> Raster {
        let reduction = (onto.across * onto.down).squareRoot()
        let source = canvas(onto.window.grown(by: max(reduction, 1)), reduction: reduction)
        return source.image.resampled(from: source.grid.window, onto: onto, pad: pad)
            .map { ($0 * 255).rounded(.toNearestOrEven) / 255 }
    }

    /// Part of the smallest halving that is reduced by no more than `reduction`.
    func canvas(_ part: Window, reduction: Double) -> Canvas {
        let index = Int(log2(max(min(reduction, window.width, window.height), 1)))
        while levels.count <= index { levels.append(levels[levels.count - 1].halved()) }
        let level = levels[index]
        let covered = Window.between(
            0, 0, Double(level.width << index), Double(level.height << index))
        let cut = Grid(covered, level.width, level.height).part(part)
        var image = Raster(columns: cut.grid.columns, rows: cut.grid.rows, channels: 3)
        cut.forEach { own, whole in
            for i in 0..<3 { image[3 * own + i] = level.pixels[whole].channel(i) / 255 }
        }
        return Canvas(grid: cut.grid, image: image)
    }
}

/// Part of the photo, at the size that most work is done.
struct Canvas {
    let grid: Grid
    let image: Raster
}
