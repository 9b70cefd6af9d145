import Foundation

private let stripRows = 32

/// A picture and the light to put on it. The last step is left to the GPU, or to `composite()`.
package struct Relit {
    package let source: RGBPicture
    package let maps: Maps
    /// The part of the picture that the maps cover.
    package let window: Window

    /// The pixels that change: `window`, and the strip that halving an odd size left out.
    package var reach: Window {
        let pitch = window.width / Double(maps.gain.columns)
        func end(_ edge: Double, _ size: Int) -> Double {
            Double(size) - edge < pitch ? Double(size) : edge
        }
        let (right, bottom) = (end(window.right, source.width), end(window.bottom, source.height))
        return .between(window.left, window.top, right, bottom)
    }

    /// On the CPU: the reference for Core Image's. Alpha is kept.
    package func composite() -> RGBPicture {
        var result = source
        let photo = Grid(source.window, source.width, source.height)
        let canvas = Grid(window, maps.gain.columns, maps.gain.rows)
        let (columns, bottom) = (Int(reach.left)..<Int(reach.right), Int(reach.bottom))
        for top in stride(from: Int(reach.top), to: bottom, by: stripRows) {
            let strip = photo.part(columns: columns, rows: top..<min(top + stripRows, bottom))
            let cells = canvas.part(strip.grid.window.grown(by: canvas.down))
            let lit = maps.map {
                $0.cut(cells).resampled(from: cells.grid.window, onto: strip.grid)
            }
            strip.forEach { own, index in
                let pixel = source.pixels[index]
                result.pixels[index] = .packed(alpha: pixel & .opaque) { channel in
                    let i = 3 * own + channel
                    return pixel.channel(channel) * lit.gain[i] + 255 * lit.offset[i]
                }
            }
        }
        return result
    }

    static func unchanged(_ picture: RGBPicture) -> Relit {
        let zero = Raster(columns: 1, rows: 1, channels: 3)
        let identity = Maps(gain: zero.map { _ in 1 }, offset: zero)
        return Relit(source: picture, maps: identity, window: picture.window)
    }
}
