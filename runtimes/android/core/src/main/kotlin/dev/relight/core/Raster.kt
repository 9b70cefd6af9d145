package dev.relight.core

/** Floats in rows, with each pixel's channels side by side. */
class Raster(
    val columns: Int,
    val rows: Int,
    val channels: Int = 1,
    val values: FloatArray = FloatArray(columns * rows * channels),
) {
    init {
        require(values.size == columns * rows * channels) {
            "${values.size} values do not fill $columns x $rows x $channels"
        }
    }

    internal operator fun get(index: Int) = values[index]

    internal operator fun set(index: Int, value: Float) {
        values[index] = value
    }

    internal fun luma(pixel: Int) = luma(this[3 * pixel], this[3 * pixel + 1], this[3 * pixel + 2])

    internal fun brightest(pixel: Int) =
        most(most(this[3 * pixel], this[3 * pixel + 1]), this[3 * pixel + 2])

    internal fun mean() = values.average()

    internal inline fun map(change: (Float) -> Float) = each { _, i -> change(this[i]) }

    /** A raster of this shape, from each pixel's index and each value's. */
    internal inline fun each(value: (pixel: Int, i: Int) -> Float) = build(channels, value)

    /** A raster of this size with one channel. */
    internal inline fun plane(value: (pixel: Int) -> Float) = build(1) { pixel, _ -> value(pixel) }

    internal inline fun build(depth: Int, value: (pixel: Int, i: Int) -> Float): Raster {
        val result = FloatArray(columns * rows * depth)
        var i = 0
        for (pixel in 0 until columns * rows) repeat(depth) { result[i] = value(pixel, i); i++ }
        return Raster(columns, rows, depth, result)
    }

    internal fun cut(part: Part): Raster {
        val result = Raster(part.grid.columns, part.grid.rows, channels)
        part.forEach(channels) { own, whole -> result[own] = this[whole] }
        return result
    }

    /** Moves toward `target`, by one rate for each pixel. */
    internal fun towards(target: Raster, rate: Raster) =
        each { pixel, i -> this[i] + (target[i] - this[i]) * rate[pixel] }
}

internal inline fun sumOverChannels(pixel: Int, term: (i: Int) -> Float) =
    term(3 * pixel) + term(3 * pixel + 1) + term(3 * pixel + 2)
