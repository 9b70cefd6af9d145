package dev.relight.core

private const val COLOUR_CELL = 4 // In canvas pixels.
private const val ALIKE = 0.02f // Below this squared distance of colours, the rough mask decides.
private const val LOOSE_HAIR = 0.12 // In face sides.

/**
 * A rough mask, sharpened against the photo so that light stops where the person does.
 *
 * With `faces`, it also looks between loose hairs, which a video's small canvas cannot show.
 */
internal class Matte(canvas: Canvas, rough: Raster, faces: List<Face> = emptyList()) {
    private val image = canvas.image
    private val cells = image.shrunk(COLOUR_CELL)
    private val coverage = rough.shrunk(COLOUR_CELL)
    private val inside = coverage.map { ramp(it, 0.8f, 0.95f) }.eroded(1)
    private val outside = coverage.map { ramp(it, 0.3f, 0.1f) }.eroded(1)
    private val front = Filler(inside)(cells)
    private val back = Filler(outside)(cells)

    /** How much of each pixel the subject covers. */
    val alpha = bounded(unmixed(rough), rough).blurred(0.6, width = 3)

    /** How much of its brightness is the subject's. Alpha would also light the wall in the hair. */
    val share: Raster

    init {
        val backlight = enlarged { (back.luma(it) + 0.02f) / (front.luma(it) + 0.02f) }
        val solid = alpha.plane { alpha[it] / (alpha[it] + (1 - alpha[it]) * backlight[it]) }
        share = if (faces.isEmpty()) solid else withoutWall(solid, canvas.grid.window, faces)
    }

    private inline fun enlarged(value: (cell: Int) -> Float) = cells.plane(value).resized(image)

    private fun contrast(colours: Raster) = cells.plane { cell ->
        1 / (sumOverChannels(cell) { squared(colours[it] - back[it]) } + ALIKE)
    }

    /** Reads each pixel as a mix of the nearest subject colour and background colour. */
    private fun unmixed(rough: Raster): Raster {
        val scale = contrast(front)
        val slope = cells.each { cell, i -> (front[i] - back[i]) * scale[cell] }
        val fineSlope = slope.resized(image)
        val base = enlarged { cell -> sumOverChannels(cell) { slope[it] * back[it] } }
        val doubt = enlarged { ALIKE * scale[it] }
        return image.plane { pixel ->
            val mix = sumOverChannels(pixel) { fineSlope[it] * image[it] } - base[pixel]
            ramp(mix + doubt[pixel] * ramp(rough[pixel], 0.2f, 0.8f), 0.05f, 0.9f)
        }
    }

    private fun bounded(mix: Raster, rough: Raster): Raster {
        val surelyIn = inside.resized(image)
        val surelyOut = outside.resized(image)
        return mix.plane {
            val ceiling = least(1 - surelyOut[it], ramp(rough[it], 0.1f, 0.4f))
            most(least(mix[it], ceiling), most(surelyIn[it], ramp(rough[it], 0.6f, 1f)))
        }
    }

    /** Dimming the wall behind loose hair, or burnt-out hair, would leave a flat grey patch. */
    private fun withoutWall(solid: Raster, window: Window, faces: List<Face>): Raster {
        val reach = maxOf(LOOSE_HAIR * faces[0].side / window.width * cells.columns, 0.5)
        val depth = coverage.blurred(reach)
        val baldCrowns = faces.map { Face(it.x, it.y - 0.65 * it.side, 0.75 * it.side) }
        val heads = faces + baldCrowns
        val skin = Grid(window, cells.columns, cells.rows).plane { x, y ->
            heads.maxOf { it.disc(x, y, 0.55f, 0.7f) }
        }
        val core = Filler(depth.map { ramp(it, 0.9f, 0.99f) + 1e-6f })(cells)
        val suspect = cells.plane {
            val nearEdge = 1 - squared(ramp(depth[it], 0.85f, 1f))
            nearEdge * (1 - skin[it]) * ramp(core.luma(it), 0.65f, 0.5f)
        }
        val sun = sunlit(skin, reach)
        val mayBeWall = suspect.resized(image)
        val mayBeBurnt = enlarged { most(suspect[it], sun[it]) }
        val scale = contrast(core).resized(image)
        val wall = back.resized(image)
        return solid.plane { pixel ->
            val distance = sumOverChannels(pixel) { squared(image[it] - wall[it]) } + 4 * ALIKE
            val likeWall = ramp(distance * scale[pixel], 0.6f, 0.1f)
            val burnt = ramp(image.luma(pixel), 0.65f, 1f)
            solid[pixel] * (1 - most(likeWall * mayBeWall[pixel], burnt * mayBeBurnt[pixel]))
        }
    }

    /** Around hair that glows with a light from behind: near the edge, with only red burnt out. */
    private fun sunlit(skin: Raster, reach: Double): Raster {
        val glow = cells.plane {
            val warm = ramp(cells[3 * it], 0.9f, 0.98f) * ramp(cells[3 * it + 2], 0.65f, 0.5f)
            val onSubject = ramp(coverage[it], 0.8f, 1f) * (1 - skin[it])
            warm * ramp(cells.luma(it), 0.55f, 0.65f) * onSubject
        }.blurred(2.5 * reach)
        val depth = coverage.blurred(2.5 * reach)
        return cells.plane {
            ramp(glow[it], 0.01f, 0.05f) * ramp(depth[it], 1f, 0.97f) * (1 - skin[it])
        }
    }
}
