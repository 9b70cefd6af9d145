package dev.relight.core

import kotlin.math.ceil
import kotlin.math.floor

/** In the photo's pixels. Pixel (0, 0) covers 0 to 1 on both axes. */
data class Window(val left: Double, val top: Double, val width: Double, val height: Double) {
    val right get() = left + width
    val bottom get() = top + height
    internal val area get() = maxOf(width, 0.0) * maxOf(height, 0.0)
    internal val longerSide get() = maxOf(width, height)

    internal fun within(other: Window) = between(
        maxOf(left, other.left),
        maxOf(top, other.top),
        minOf(right, other.right),
        minOf(bottom, other.bottom),
    )

    internal fun grown(margin: Double) =
        between(left - margin, top - margin, right + margin, bottom + margin)

    internal companion object {
        fun between(left: Double, top: Double, right: Double, bottom: Double) =
            Window(left, top, right - left, bottom - top)

        fun square(x: Double, y: Double, side: Double) =
            Window(x - side / 2, y - side / 2, side, side)

        fun enclosing(windows: List<Window>) = between(
            windows.minOf { it.left },
            windows.minOf { it.top },
            windows.maxOf { it.right },
            windows.maxOf { it.bottom },
        )
    }
}

/** The pixels of a raster that covers a window. */
internal class Grid(val window: Window, val columns: Int, val rows: Int) {
    val across = window.width / columns
    val down = window.height / rows

    /** One value for the centre of each pixel. */
    inline fun plane(value: (x: Float, y: Float) -> Float): Raster {
        val result = Raster(columns, rows)
        for (row in 0 until rows) {
            val y = (window.top + (row + 0.5) * down).toFloat()
            for (column in 0 until columns) {
                val x = (window.left + (column + 0.5) * across).toFloat()
                result[row * columns + column] = value(x, y)
            }
        }
        return result
    }

    /** The pixels that touch `other`, at least one. */
    fun part(other: Window) = part(
        span((other.left - window.left) / across, (other.right - window.left) / across, columns),
        span((other.top - window.top) / down, (other.bottom - window.top) / down, rows),
    )

    fun part(someColumns: IntRange, someRows: IntRange): Part {
        val width = someColumns.last - someColumns.first + 1
        val height = someRows.last - someRows.first + 1
        val left = window.left + someColumns.first * across
        val top = window.top + someRows.first * down
        val grid = Grid(Window(left, top, width * across, height * down), width, height)
        return Part(grid, someRows.first * columns + someColumns.first, columns)
    }

    private fun span(start: Double, stop: Double, count: Int): IntRange {
        val first = floor(start).toInt().coerceIn(0, count - 1)
        return first until ceil(stop).toInt().coerceIn(first + 1, count)
    }
}

/** A rectangle of a grid's pixels. */
internal class Part(val grid: Grid, val first: Int, val stride: Int) {
    /** Visits each value, with its index in the part and in the whole. */
    inline fun forEach(channels: Int = 1, visit: (own: Int, whole: Int) -> Unit) {
        val length = grid.columns * channels
        for (row in 0 until grid.rows) {
            val start = (first + row * stride) * channels
            for (i in 0 until length) visit(row * length + i, start + i)
        }
    }
}
