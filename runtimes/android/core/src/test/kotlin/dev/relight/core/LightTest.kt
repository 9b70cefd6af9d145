package dev.relight.core

import org.json.JSONObject
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test

class LightTest {
    @Test
    fun positionAndPowerMatchPython() {
        for (vector in Golden.vectors.objects("lights")) {
            val light = vector.toLight()
            val position = vector.floats("position")
            assertArrayEquals(position, light.position.toFloatArray(), 1e-6f)
            assertArrayEquals(vector.floats("power"), light.power, 1e-5f)
            val (x, y, z) = position
            assertArrayEquals(position, Light.fromPosition(x, y, z).position.toFloatArray(), 1e-6f)
        }
    }

    @Test
    fun presetsMatchPython() {
        val ours = with(Lighting) {
            mapOf(
                "natural" to NATURAL, "loop" to LOOP, "rembrandt" to REMBRANDT, "split" to SPLIT,
                "butterfly" to BUTTERFLY, "rim" to RIM, "sunset" to SUNSET, "neon" to NEON,
            )
        }
        val presets = Golden.vectors.getJSONObject("presets").entries(JSONObject::getJSONObject)
        assertEquals(presets.mapValues { it.value.toLighting() }, ours)
    }

    @Test
    fun aBadValueIsNamed() {
        val mistakes = mapOf(
            "elevation" to { Light(elevation = 91f) },
            "azimuth" to { Light(azimuth = Float.NaN) },
            "distance" to { Light.fromPosition(0f, 0f, 0f) },
            "ambient" to { Lighting(Light(), -1f) },
        )
        for ((name, make) in mistakes) {
            val error = assertThrows(IllegalArgumentException::class.java) { make() }
            assertTrue(error.message!!.startsWith(name))
        }
    }
}
