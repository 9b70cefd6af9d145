package dev.relight.core

import kotlin.math.abs
import kotlin.math.ceil
import kotlin.math.exp

private const val BODY_CELLS = 16 // Across a crop.
private const val MOST_BODY_CELLS = 256 // Across the canvas.
private const val BODY_DARKEST = 0.15f // An offset on black cloth would pass for a huge gain.
private const val NO_COLOUR = 0.01f
private const val FEATHER = 0.12f
private const val TERRITORY_SHARPNESS = 6f

/** One face's crop, at the size of its maps. `presence` is how far it has faded in. */
internal class Patch(val face: Face, crop: Crop, val presence: Float) {
    val pixels = crop.image.shrunk(MAP_STRIDE)
    val probe = pixels.map { most(it, BODY_DARKEST) }

    /** The maps mean nothing outside the mask, and little on its very edge. */
    val known = crop.mask.shrunk(MAP_STRIDE).map { ramp(it, 0.3f, 0.9f) + 1e-6f }
        .eroded(1)
    val fill = Filler(known)
    private val monochrome =
        pixels.values.indices.all { abs(pixels[it] - pixels.luma(it / 3)) < NO_COLOUR }

    /** The network has its own idea of skin, which must not colour a black-and-white photo. */
    fun untinted(maps: Maps) =
        if (monochrome) maps.map { it.each { pixel, _ -> it.luma(pixel) } } else maps

    fun claim(x: Float, y: Float) =
        exp(-TERRITORY_SHARPNESS * squared(face.distance(x, y))) * presence + 1e-20f
}

/**
 * Carries each face's maps onto the canvas. A smooth gain lies under everything, and each face's
 * own maps fade in over it, so nothing is lit twice and no crop's edge shows.
 */
internal class Spread(private val canvas: Grid, private val patches: List<Patch>) {
    private val body = canvas.window.let { window ->
        val smallest = patches.minOf { it.face.crop.width }
        val cell = maxOf(smallest / BODY_CELLS, window.longerSide / MOST_BODY_CELLS)
        Grid(window, ceil(window.width / cell).toInt(), ceil(window.height / cell).toInt())
    }
    private val before = gather(patches.map { it.probe.times(it.known) })
    private val fill = Filler(gather(patches.map { it.known }).map { least(it, 1f) })
    private val parts = patches.map { canvas.part(it.face.crop) }
    private val weights = patches.zip(parts, ::weight)

    /** From one pair of maps for each patch, to one pair for the canvas. */
    operator fun invoke(lit: List<Maps>): Maps {
        val after = gather(
            patches.zip(lit) { patch, maps ->
                val probe = patch.probe
                probe.each { _, i -> probe[i] * maps.gain[i] + maps.offset[i] }.times(patch.known)
            },
        )
        val ratio = after.each { _, i -> after[i] / (before[i] + 1e-12f) }
        val smooth = fill(ratio).resampled(body.window, canvas)
        val result = Maps(smooth.map { it }, smooth.map { 0f })
        for ((index, patch) in patches.withIndex()) {
            val part = parts[index]
            val weight = weights[index]
            val maps = lit[index].map { patch.fill(it).resampled(patch.face.crop, part.grid) }
            part.forEach(3) { own, whole ->
                result.gain[whole] += (maps.gain[own] - smooth[whole]) * weight[own / 3]
                result.offset[whole] += maps.offset[own] * weight[own / 3]
            }
        }
        return result
    }

    private fun Raster.times(plane: Raster) = each { pixel, i -> this[i] * plane[pixel] }

    private fun gather(rasters: List<Raster>) = patches.zip(rasters) { patch, raster ->
        val cells = raster.shrunk(raster.rows / BODY_CELLS)
        cells.resampled(patch.face.crop, body, pad = true).map { it * patch.presence }
    }.reduce { sum, next -> sum.each { _, i -> sum[i] + next[i] } }

    private fun weight(patch: Patch, part: Part): Raster {
        val face = patch.face
        val crop = face.crop
        val rivals = patches.filter { it.face.crop.within(crop).area > 0 }
        fun fade(distance: Double) = ramp((0.5 - abs(distance) / crop.width).toFloat(), 0f, FEATHER)
        return part.grid.plane { x, y ->
            val weight = fade(x - face.x) * fade(y - face.y) * patch.presence
            if (rivals.size == 1) weight
            else weight * patch.claim(x, y) / rivals.fold(0f) { sum, it -> sum + it.claim(x, y) }
        }
    }
}
