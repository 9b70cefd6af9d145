package dev.relight.core

import kotlin.math.floor
import kotlin.math.log2
import kotlin.math.round
import kotlin.math.sqrt

internal const val OPAQUE = 0xff shl 24

/** Red, green or blue of 0xAARRGGBB. */
internal fun Int.channel(index: Int) = this shr (16 - 8 * index) and 0xff

/** Each channel is rounded, and clamped to 0 to 255. */
internal inline fun packed(alpha: Int, level: (channel: Int) -> Float): Int {
    var colour = alpha
    for (channel in 0..2) {
        colour = colour or ((level(channel) + 0.5f).toInt().coerceIn(0, 255) shl (16 - 8 * channel))
    }
    return colour
}

/** Upright sRGB pixels as 0xAARRGGBB, which is how a Bitmap gives and takes them. */
class Picture(val width: Int, val height: Int, val pixels: IntArray) {
    init {
        require(width > 0 && height > 0 && pixels.size.toLong() == width.toLong() * height) {
            "${pixels.size} pixels do not make a picture of $width x $height"
        }
    }

    /** Opaque, and without the last row or column of an odd size. */
    fun halved(): Picture {
        val columns = width / 2
        val result = IntArray(columns * (height / 2))
        for (row in 0 until height / 2) {
            for (column in 0 until columns) {
                val above = 2 * (row * width + column)
                val below = above + width
                result[row * columns + column] = packed(OPAQUE) {
                    val upper = pixels[above].channel(it) + pixels[above + 1].channel(it)
                    (upper + pixels[below].channel(it) + pixels[below + 1].channel(it)) / 4f
                }
            }
        }
        return Picture(columns, height / 2, result)
    }
}

/** A photo and its halvings, made on demand, so that no sample aliases. */
class Pyramid(internal val picture: Picture) {
    private val levels = mutableListOf(picture)
    val window = Window(0.0, 0.0, picture.width.toDouble(), picture.height.toDouble())

    /** What a detector sees of `part`. Beyond the photo is black if `pad`, or else its edge. */
    fun view(part: Window, side: Int, pad: Boolean): Picture {
        val raster = sample(Grid(part, side, side), pad)
        val pixels = IntArray(side * side) { pixel ->
            packed(OPAQUE) { raster[3 * pixel + it] * 255 }
        }
        return Picture(side, side, pixels)
    }

    internal fun sample(onto: Grid, pad: Boolean): Raster {
        val reduction = sqrt(onto.across * onto.down)
        val source = canvas(onto.window.grown(maxOf(reduction, 1.0)), reduction)
        return source.image.resampled(source.grid.window, onto, pad).map { round(it * 255) / 255 }
    }

    /** Part of the smallest halving that is reduced by no more than `reduction`. */
    internal fun canvas(part: Window, reduction: Double): Canvas {
        val index = maxOf(floor(log2(minOf(reduction, window.width, window.height))).toInt(), 0)
        while (levels.size <= index) levels += levels.last().halved()
        val level = levels[index]
        val factor = (1 shl index).toDouble()
        val covered = Window(0.0, 0.0, level.width * factor, level.height * factor)
        val cut = Grid(covered, level.width, level.height).part(part)
        val image = Raster(cut.grid.columns, cut.grid.rows, 3)
        cut.forEach { own, whole ->
            for (it in 0..2) image[3 * own + it] = level.pixels[whole].channel(it) / 255f
        }
        return Canvas(cut.grid, image)
    }
}

/** Part of the photo, at the size that most work is done. */
internal class Canvas(val grid: Grid, val image: Raster)
