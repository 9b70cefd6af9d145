package dev.relight.core

import org.json.JSONObject
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Test
import java.nio.ByteBuffer
import java.nio.ByteOrder

class PictureTest {
    private val backend = PlaybackBackend()

    private fun prepare(shot: Shot, bundle: ModelBundle = Golden.bundle) =
        Still(Network(bundle, backend), playbackFinder { shot }, shot.photo)

    @Test
    fun stillsMatchPython() {
        for (name in Golden.vectors.getJSONObject("stills").entries(JSONObject::get).keys) {
            val shot = Golden.still(name)
            val still = prepare(shot)
            for ((lighting, picture) in shot.expected) {
                assertWithinOneLevel(name, picture, still.light(lighting).composite())
            }
            fun Lighting.numbers() = floatArrayOf(lights[0].azimuth, lights[0].intensity, ambient)
            assertArrayEquals(shot.expected[0].first.numbers(), still.suggested.numbers(), 0.02f)
        }
    }

    @Test
    fun aSplitBundleGivesTheSamePicture() {
        val split = Golden.bundle { path, bytes ->
            if (path == "manifest.json") Golden.bytes("tflite/split-$path") else bytes
        }
        val shot = Golden.still("grey close-up")
        val (lighting, picture) = shot.expected[1]
        assertWithinOneLevel("split", picture, prepare(shot, split).light(lighting).composite())
    }

    @Test
    fun framesMatchPython() {
        lateinit var shot: Shot
        val stream = FrameStream(Network(Golden.bundle, backend), playbackFinder { shot })
        for ((index, json) in Golden.vectors.objects("frames").withIndex()) {
            shot = Shot(json)
            val (lighting, picture) = shot.expected.single()
            val relit = stream.light(shot.photo, lighting, json.getDouble("seconds"))
            assertEquals(json.getInt("face_count"), stream.faceCount)
            assertWithinOneLevel("frame $index", picture, relit.composite())
        }
    }

    @Test
    fun onlyALightThatMovesRunsTheNetwork() {
        val still = prepare(Golden.still("grey close-up"))
        still.light(Lighting.NEON)
        still.light(Lighting(Lighting.NEON.lights.map { it.copy(intensity = 0.5f) }, 1f))
        assertEquals(2, backend.runs)
    }

    @Test
    fun alphaIsKept() {
        val shot = Golden.still("grey close-up")
        val pixels = shot.photo.pixels
        for (index in pixels.indices) pixels[index] = pixels[index] and 0xffffff or (index shl 24)
        val relit = prepare(shot).light(Lighting.NEON).composite()
        assertEquals(pixels.map { it ushr 24 }, relit.pixels.map { it ushr 24 })
    }

    @Test
    fun aPhotoOfAnySizeWithNoFaceIsRefused() {
        val blind = FaceDetector { photo, square ->
            assertEquals(64, photo.view(square, 8, pad = true).pixels.size)
            emptyList()
        }
        val finder = SubjectFinder(FaceFinder(blind, blind)) { _, _ -> Raster(1, 1) }
        for ((width, height) in listOf(1 to 1, 3000 to 1, 2 to 900)) {
            val picture = Picture(width, height, IntArray(width * height))
            assertThrows(NoFaceException::class.java) {
                Still(Network(Golden.bundle, backend), finder, picture)
            }
        }
    }

    @Test
    fun nonFiniteMapsAreAnError() {
        val shot = Golden.still("grey close-up")
        val network = Network(Golden.bundle, PlaybackBackend(fault = Float.NaN))
        val still = Still(network, playbackFinder { shot }, shot.photo)
        assertThrows(RelightException::class.java) { still.light(Lighting.NEON) }
    }

    /** tests/mobile/test_android.py runs the view's shaders on what this writes. */
    @Test
    fun theMapsAreWrittenForTheShaderTest() {
        for (name in listOf("portrait", "group")) {
            val relit = prepare(Golden.still(name)).light(Lighting.NEON)
            fun Window.numbers() = listOf(left, top, width, height)
            val content = mapOf(
                "columns" to relit.maps.gain.columns,
                "window" to relit.window.numbers(),
                "reach" to relit.reach.numbers(),
            )
            val values = relit.maps.gain.values + relit.maps.offset.values
            val bytes = ByteBuffer.allocate(4 * values.size).order(ByteOrder.LITTLE_ENDIAN)
            bytes.asFloatBuffer().put(values)
            Golden.output("$name.bin").writeBytes(bytes.array())
            Golden.output("$name.json").writeText(JSONObject(content).toString())
            assertEquals(relit.window, relit.window.within(relit.reach))
        }
    }
}
