package dev.relight.core

import java.nio.Buffer
import java.nio.ByteBuffer

/** One plane of a camera frame. Rows may be padded, and two planes may interleave. */
class Plane(buffer: ByteBuffer, private val rowStride: Int, private val pixelStride: Int) {
    private val bytes = ByteArray(buffer.limit()).also { copy ->
        // A JDK links to ByteBuffer's own rewind, which older Androids lack.
        buffer.duplicate().also(Buffer::rewind).get(copy)
    }

    internal fun reaches(x: Int, y: Int) = y * rowStride + x * pixelStride < bytes.size

    internal operator fun get(x: Int, y: Int) =
        bytes[y * rowStride + x * pixelStride].toInt() and 0xff
}

/** Full-range BT.601 with chroma at half size, as Android's cameras give in YUV_420_888. */
class YuvFrame(
    private val width: Int,
    private val height: Int,
    private val luma: Plane,
    private val blue: Plane,
    private val red: Plane,
) {
    init {
        val chromaFits = listOf(blue, red).all { it.reaches((width - 1) / 2, (height - 1) / 2) }
        require(luma.reaches(width - 1, height - 1) && chromaFits) {
            "the planes are too small for a frame of $width x $height"
        }
    }

    /**
     * Turns the frame clockwise, then mirrors it. It is lit as it will be shown, so a light on
     * the left stays on the left of the screen.
     */
    fun upright(rotationDegrees: Int, mirrored: Boolean): Picture {
        require(rotationDegrees in listOf(0, 90, 180, 270)) {
            "the rotation must be 0, 90, 180 or 270 degrees, not $rotationDegrees"
        }
        val sideways = rotationDegrees % 180 != 0
        val columns = if (sideways) height else width
        val rows = if (sideways) width else height
        val flipColumns = (rotationDegrees == 90 || rotationDegrees == 180) != mirrored
        val flipRows = rotationDegrees >= 180
        val pixels = IntArray(columns * rows)
        for (y in 0 until height) {
            for (x in 0 until width) {
                val across = if (sideways) y else x
                val down = if (sideways) x else y
                val column = if (flipColumns) columns - 1 - across else across
                val row = if (flipRows) rows - 1 - down else down
                pixels[row * columns + column] = colour(x, y)
            }
        }
        return Picture(columns, rows, pixels)
    }

    private fun colour(x: Int, y: Int): Int {
        val brightness = luma[x, y]
        val u = blue[x / 2, y / 2] - 128
        val v = red[x / 2, y / 2] - 128
        return packed(OPAQUE) {
            when (it) {
                0 -> brightness + 1.402f * v
                1 -> brightness - 0.344136f * u - 0.714136f * v
                else -> brightness + 1.772f * u
            }
        }
    }
}
