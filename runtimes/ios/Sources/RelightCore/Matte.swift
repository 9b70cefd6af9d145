import Foundation

private let colourCell = 4  // In canvas pixels.
private let alike: Float = 0.02  // Below this squared distance of colours, the rough mask decides.
private let looseHair = 0.12  // In face sides.

/// A rough mask, sharpened against the photo so that light stops where the person does.
struct Matte {
    /// How much of each pixel the subject covers.
    let alpha: Raster
    /// How much of its brightness is the subject's. Alpha would also light the wall in the hair.
    let share: Raster

    /// With `faces`, it also looks between loose hairs, which a video's small canvas cannot show.
    init(canvas: Canvas, rough: Raster, faces: [Face] = []) {
        let colours = Colours(image: canvas.image, rough: rough)
        let alpha = colours.bounded(colours.unmixed()).blurred(sigma: 0.6, width: 3)
        let backlight = colours.backlight()
        let solid = alpha.plane { pixel in
            let covered = alpha[pixel]
            return covered / (covered + (1 - covered) * backlight[pixel])
        }
        self.alpha = alpha
        share = faces.isEmpty ? solid : solid.times(colours.notWall(canvas.grid.window, faces))
    }
}

/// The nearest colours of sure subject (`front`) and of sure background (`back`), in coarse cells.
private struct Colours {
    let image, rough, cells, coverage, inside, outside, front, back: Raster

    init(image: Raster, rough: Raster) {
        (self.image, self.rough) = (image, rough)
        (cells, coverage) = (image.shrunk(by: colourCell), rough.shrunk(by: colourCell))
        inside = coverage.map { ramp($0, 0.8, 0.95) }.eroded(radius: 1)
        outside = coverage.map { ramp($0, 0.3, 0.1) }.eroded(radius: 1)
        front = Filler(known: inside)(cells)
        back = Filler(known: outside)(cells)
    }

    /// Reads each pixel as a mix of the two colours.
    func unmixed() -> Raster {
        let scale = contrast(front)
        let slope = cells.each { cell, i in (front[i] - back[i]) * scale[cell] }
        let fineSlope = slope.resized(like: image)
        let base = enlarged { cell in sumOverChannels(cell) { slope[$0] * back[$0] } }
        let doubt = enlarged { alike * scale[$0] }
        return image.plane { pixel in
            let mix = sumOverChannels(pixel) { fineSlope[$0] * image[$0] } - base[pixel]
            return ramp(mix + doubt[pixel] * ramp(rough[pixel], 0.2, 0.8), 0.05, 0.9)
        }
    }

    func bounded(_ mix: Raster) -> Raster {
        let (surelyIn, surelyOut) = (inside.resized(like: image), outside.resized(like: image))
        return mix.plane { pixel in
            let ceiling = min(1 - surelyOut[pixel], ramp(rough[pixel], 0.1, 0.4))
            return max(min(mix[pixel], ceiling), surelyIn[pixel], ramp(rough[pixel], 0.6, 1))
        }
    }

    func backlight() -> Raster {
        enlarged { cell in
            let (behind, ahead) = (back.luma(cell) + 0.02, front.luma(cell) + 0.02)
            return behind / ahead
        }
    }

    /// Dimming the wall behind loose hair, or burnt-out hair, would leave a flat grey patch.
    func notWall(_ window: Window, _ faces: [Face]) -> Raster {
        let reach = max(looseHair * faces[0].side / window.width * Double(cells.columns), 0.5)
        let depth = coverage.blurred(sigma: reach)
        let baldCrowns = faces.map { Face(x: $0.x, y: $0.y - 0.65 * $0.side, side: 0.75 * $0.side) }
        let heads = faces + baldCrowns
        let skin = Grid(window, cells.columns, cells.rows).plane { x, y in
            heads.reduce(0) { max($0, $1.disc(x, y, inner: 0.55, outer: 0.7)) }
        }
        let core = Filler(known: depth.map { ramp($0, 0.9, 0.99) + 1e-6 })(cells)
        let suspect = cells.plane { cell in
            let nearEdge = 1 - squared(ramp(depth[cell], 0.85, 1))
            return nearEdge * (1 - skin[cell]) * ramp(core.luma(cell), 0.65, 0.5)
        }
        let sun = sunlit(skin, reach)
        let mayBeWall = suspect.resized(like: image)
        let mayBeBurnt = enlarged { max(suspect[$0], sun[$0]) }
        let (scale, wall) = (contrast(core).resized(like: image), back.resized(like: image))
        return image.plane { pixel in
            let distance = sumOverChannels(pixel) { squared(image[$0] - wall[$0]) }
            let likeWall = ramp((distance + 4 * alike) * scale[pixel], 0.6, 0.1)
            let burnt = ramp(image.luma(pixel), 0.65, 1)
            return 1 - max(likeWall * mayBeWall[pixel], burnt * mayBeBurnt[pixel])
        }
    }

    /// Around hair that glows with a light from behind: near the edge, with only red burnt out.
    private func sunlit(_ skin: Raster, _ reach: Double) -> Raster {
        let glow = cells.plane { cell in
            let (red, blue) = (cells[3 * cell], cells[3 * cell + 2])
            let warm = ramp(red, 0.9, 0.98) * ramp(blue, 0.65, 0.5)
            let onSubject = ramp(coverage[cell], 0.8, 1) * (1 - skin[cell])
            return warm * ramp(cells.luma(cell), 0.55, 0.65) * onSubject
        }.blurred(sigma: 2.5 * reach)
        let depth = coverage.blurred(sigma: 2.5 * reach)
        return cells.plane { cell in
            let near = ramp(glow[cell], 0.01, 0.05) * ramp(depth[cell], 1, 0.97)
            return near * (1 - skin[cell])
        }
    }

    private func enlarged(_ value: (Int) -> Float) -> Raster {
        cells.plane(value).resized(like: image)
    }

    private func contrast(_ colours: Raster) -> Raster {
        cells.plane { cell in
            let distance = sumOverChannels(cell) { squared(colours[$0] - back[$0]) }
            return 1 / (distance + alike)
        }
    }
}
