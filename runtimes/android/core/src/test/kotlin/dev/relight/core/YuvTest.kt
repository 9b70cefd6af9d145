package dev.relight.core

import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Test
import java.nio.ByteBuffer

class YuvTest {
    private fun plane(rowStride: Int, pixelStride: Int, vararg bytes: Int) =
        Plane(ByteBuffer.wrap(ByteArray(bytes.size) { bytes[it].toByte() }), rowStride, pixelStride)

    // Rows are padded, but not the last one, as on real cameras.
    private val luma = plane(5, 1, 1, 2, 3, 99, 99, 4, 5, 6)
    private val grey = plane(2, 1, 128, 128)

    private fun rows(rotation: Int, mirrored: Boolean) =
        YuvFrame(3, 2, luma, grey, grey).upright(rotation, mirrored).run {
            pixels.map { it.channel(0) }.chunked(width).joinToString("/") { it.joinToString("") }
        }

    @Test
    fun rotationIsClockwise() = assertEquals(
        listOf("123/456", "41/52/63", "654/321", "36/25/14"),
        listOf(0, 90, 180, 270).map { rows(it, mirrored = false) },
    )

    @Test
    fun mirroringSwapsTheLeftAndRightOfTheUprightPicture() = assertEquals(
        listOf("321/654", "14/25/36", "456/123", "63/52/41"),
        listOf(0, 90, 180, 270).map { rows(it, mirrored = true) },
    )

    @Test
    fun planarAndInterleavedChromaGiveTheSameColours() {
        val brightness = plane(1, 1, 76, 76, 29, 29)
        val planar = plane(1, 1, 85, 255) to plane(1, 1, 255, 107)
        val padded = plane(3, 2, 85, 0, 0, 255) to plane(3, 2, 255, 0, 0, 107)
        val interleaved = plane(4, 2, 85, 255, 255) to plane(4, 2, 255, 255, 107)
        val frames = listOf(
            YuvFrame(1, 4, brightness, planar.first, planar.second),
            YuvFrame(1, 4, brightness, padded.first, padded.second),
            YuvFrame(4, 1, brightness, interleaved.first, interleaved.second),
        )
        for (frame in frames) {
            val colours = frame.upright(0, mirrored = false).pixels.map { it and 0xffffff }
            assertEquals(listOf(0xfe0000, 0xfe0000, 0x0000fe, 0x0000fe), colours)
        }
    }

    @Test
    fun aBufferThatWasAlreadyReadIsReadWholeAndLeftAsItWas() {
        val buffer = ByteBuffer.wrap(byteArrayOf(7, 8)).apply { get() }
        assertEquals(7, Plane(buffer, 2, 1)[0, 0])
        assertEquals(1, buffer.position())
    }

    @Test
    fun shortPlanesAndOddAnglesAreRefused() {
        assertThrows(IllegalArgumentException::class.java) { YuvFrame(4, 2, luma, grey, grey) }
        assertThrows(IllegalArgumentException::class.java) { rows(45, mirrored = false) }
    }
}
