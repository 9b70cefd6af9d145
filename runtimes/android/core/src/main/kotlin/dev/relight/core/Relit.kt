package dev.relight.core

/**
 * A picture and the light to put on it. The last step is left to the GPU, or to [composite].
 *
 * @property window the part of the picture that the maps cover.
 */
class Relit internal constructor(val source: Picture, val maps: Maps, val window: Window) {
    /** The pixels that change: `window`, and the strip that halving an odd size left out. */
    val reach = run {
        val pitch = window.width / maps.gain.columns
        fun end(edge: Double, size: Int) = if (size - edge < pitch) size.toDouble() else edge
        val right = end(window.right, source.width)
        Window.between(window.left, window.top, right, end(window.bottom, source.height))
    }

    /** On the CPU, in strips, so that a large photo needs no full-size floats. Alpha is kept. */
    fun composite(): Picture {
        val pixels = source.pixels.copyOf()
        val whole = Window(0.0, 0.0, source.width.toDouble(), source.height.toDouble())
        val photo = Grid(whole, source.width, source.height)
        val canvas = Grid(window, maps.gain.columns, maps.gain.rows)
        for (top in reach.top.toInt() until reach.bottom.toInt() step STRIP_ROWS) {
            val rows = top until minOf(top + STRIP_ROWS, reach.bottom.toInt())
            val strip = photo.part(reach.left.toInt() until reach.right.toInt(), rows)
            val cells = canvas.part(strip.grid.window.grown(canvas.down))
            val lit = maps.map { it.cut(cells).resampled(cells.grid.window, strip.grid) }
            strip.forEach { own, index ->
                val pixel = pixels[index]
                pixels[index] = packed(pixel and OPAQUE) {
                    pixel.channel(it) * lit.gain[3 * own + it] + 255 * lit.offset[3 * own + it]
                }
            }
        }
        return Picture(source.width, source.height, pixels)
    }

    internal companion object {
        private const val STRIP_ROWS = 32

        fun unchanged(photo: Pyramid): Relit {
            val zero = Raster(1, 1, 3)
            return Relit(photo.picture, Maps(zero.map { 1f }, zero), photo.window)
        }
    }
}
