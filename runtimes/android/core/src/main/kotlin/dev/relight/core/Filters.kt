package dev.relight.core

import kotlin.math.exp
import kotlin.math.floor
import kotlin.math.roundToInt

// Separable filters, with the same borders as the OpenCV calls of the Python pipeline.

/** For each of `count` outputs along one axis, `width` inputs and their weights. */
private class Taps(val count: Int, val width: Int, tap: Taps.(output: Int) -> Unit) {
    val sources = IntArray(count * width)
    val weights = FloatArray(count * width)
    private var filled = 0

    init {
        for (output in 0 until count) tap(output)
    }

    fun take(source: Int, weight: Float) {
        sources[filled] = source
        weights[filled++] = weight
    }
}

private fun Raster.alongRows(taps: Taps): Raster {
    val result = Raster(taps.count, rows, channels)
    var i = 0
    for (row in 0 until rows) {
        val start = row * columns * channels
        for (column in 0 until taps.count) {
            for (channel in start until start + channels) {
                var sum = 0f
                for (tap in column * taps.width until (column + 1) * taps.width) {
                    sum += values[channel + taps.sources[tap] * channels] * taps.weights[tap]
                }
                result[i++] = sum
            }
        }
    }
    return result
}

private fun Raster.alongColumns(taps: Taps): Raster {
    val length = columns * channels
    val result = FloatArray(length * taps.count)
    for (tap in taps.sources.indices) {
        val to = tap / taps.width * length
        val from = taps.sources[tap] * length
        val weight = taps.weights[tap]
        for (i in 0 until length) result[to + i] += values[from + i] * weight
    }
    return Raster(columns, taps.count, channels, result)
}

/** The pass along rows is the slower, so it runs where there are fewer rows. */
private fun Raster.filtered(across: Taps, down: Taps) =
    if (down.count < rows) alongColumns(down).alongRows(across)
    else alongRows(across).alongColumns(down)

private fun bilinear(inputs: Int, count: Int, start: Double, step: Double, pad: Boolean) =
    Taps(count, 2) { output ->
        val at = start + (output + 0.5) * step - 0.5
        val below = floor(at).toInt()
        val fraction = (at - below).toFloat()
        for (source in below..below + 1) {
            val weight = if (source == below) 1 - fraction else fraction
            val inside = source.coerceIn(0, inputs - 1)
            take(inside, if (pad && inside != source) 0f else weight)
        }
    }

/** Bilinear samples of a raster that covers `window`. Beyond it: its edge, or zero if `pad`. */
internal fun Raster.resampled(window: Window, onto: Grid, pad: Boolean = false): Raster {
    val own = Grid(window, columns, rows)
    val left = (onto.window.left - window.left) / own.across
    val top = (onto.window.top - window.top) / own.down
    return filtered(
        bilinear(columns, onto.columns, left, onto.across / own.across, pad),
        bilinear(rows, onto.rows, top, onto.down / own.down, pad),
    )
}

private val UNIT = Window(0.0, 0.0, 1.0, 1.0)

private fun Raster.resized(width: Int, height: Int) = resampled(UNIT, Grid(UNIT, width, height))

internal fun Raster.resized(like: Raster) = resized(like.columns, like.rows)

internal fun Raster.shrunk(factor: Int): Raster {
    val width = maxOf(columns / factor, 1)
    var raster = this
    while (raster.columns > 2 * width + 1) {
        raster = raster.resized(raster.columns / 2, maxOf(raster.rows / 2, 1))
    }
    return raster.resized(width, maxOf(rows / factor, 1))
}

private fun reflected(index: Int, count: Int): Int {
    val period = maxOf(2 * count - 2, 1)
    val folded = index.mod(period)
    return if (folded < count) folded else period - folded
}

private fun Raster.convolved(kernel: List<Float>, stride: Int = 1): Raster {
    val total = kernel.sum()
    fun taps(inputs: Int) = Taps((inputs + stride - 1) / stride, kernel.size) { output ->
        for ((tap, weight) in kernel.withIndex()) {
            take(reflected(output * stride + tap - kernel.size / 2, inputs), weight / total)
        }
    }
    return filtered(taps(columns), taps(rows))
}

internal fun Raster.boxBlurred(width: Int) = convolved(List(width) { 1f })

internal fun Raster.blurred(sigma: Double, width: Int = (8 * sigma + 1).roundToInt() or 1) =
    convolved(List(width) { exp(-squared(((it - width / 2) / sigma).toFloat()) / 2) })

internal fun Raster.pyramidDown() = convolved(listOf(1f, 4f, 6f, 4f, 1f), stride = 2)

internal fun Raster.pyramidUp(like: Raster): Raster {
    fun taps(inputs: Int, count: Int) = Taps(count, 3) { output ->
        val centre = output / 2
        val even = output % 2 == 0
        take(reflected(centre - 1, inputs), if (even) 0.125f else 0f)
        take(centre, if (even) 0.75f else 0.5f)
        take(minOf(centre + 1, inputs - 1), if (even) 0.125f else 0.5f)
    }
    return filtered(taps(columns, like.columns), taps(rows, like.rows))
}

/** The least value of a plane within `radius` pixels each way. */
internal fun Raster.eroded(radius: Int): Raster {
    fun Raster.along(step: Int, count: Int) = plane { pixel ->
        val at = pixel / step % count
        var lowest = this[pixel]
        for (shift in -minOf(radius, at)..minOf(radius, count - 1 - at)) {
            lowest = least(lowest, this[pixel + shift * step])
        }
        lowest
    }
    return along(1, columns).along(columns, rows)
}
