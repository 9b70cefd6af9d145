package dev.relight.core

import org.json.JSONObject
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.FileNotFoundException
import kotlin.coroutines.cancellation.CancellationException
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.Duration.Companion.seconds
import kotlin.time.TestTimeSource

class BundleTest {
    private val faulty = PlaybackBackend("faulty", Golden.vectors.getDouble("fault").toFloat())
    private val crashing = PlaybackBackend("crashing") { error("no driver") }

    private fun assertRefused(cause: String, edit: (String, ByteArray) -> ByteArray) {
        val error = assertThrows(BundleException::class.java) {
            Selection(Golden.bundle(edit), listOf(PlaybackBackend()))
        }
        assertTrue(error.message, cause in error.message!!)
    }

    @Test
    fun aManifestThatCouldBeMisreadIsRefused() {
        val edits = listOf(
            Triple("\"format_version\": 1", "\"format_version\": 2", "format 2"),
            Triple("\"tflite\"", "\"coreml\"", "--target tflite"),
            Triple("NHWC", "NCHW", "its inputs"),
            Triple("\"gain\"", "\"albedo\"", "no output"),
            Triple("\"reference/", "\"../", "not a file in it"),
            Triple("\"file\": \"model\"", "\"file\": \"other\"", "no hash"),
            Triple("\"relight\": {", "\"estimate\": {", "it estimates light"),
            Triple("\"graphs\"", "\"nets\"", "damaged"),
            Triple("}", "", "damaged"),
        )
        for ((old, new, cause) in edits) {
            assertRefused(cause) { path, bytes ->
                if (path != "manifest.json") bytes
                else bytes.decodeToString().replace(old, new).encodeToByteArray()
            }
        }
    }

    @Test
    fun aMissingOrAlteredFileIsNamed() {
        for (file in listOf("model", "reference/call_0/gain.bin")) {
            assertRefused("$file is truncated") { path, bytes ->
                if (path == file) bytes.copyOf(8) else bytes
            }
            assertRefused("$file is missing") { path, bytes ->
                if (path == file) throw FileNotFoundException() else bytes
            }
        }
    }

    @Test
    fun replayScoresMatchPython() {
        val scores = Replay(Golden.bundle, Network(Golden.bundle, faulty)).scores
        val expected = Golden.vectors.getJSONObject("faulty_scores").entries(JSONObject::getDouble)
        for ((name, score) in expected) assertEquals(score, scores.getValue(name), 0.01)
    }

    @Test
    fun aBackendThatCrashesOrMiscomputesGivesWayToTheNext() {
        val backends = listOf(crashing, faulty, PlaybackBackend("sound"))
        val selection = Selection(Golden.bundle, backends)
        assertEquals("sound", selection.network.backend.name)
        assertEquals("crashing: no driver", selection.rejected[0])
        assertTrue(selection.rejected[1].startsWith("faulty: gain replays at"))
        assertEquals(listOf(0, 0, 1), backends.map { it.unclosed })
        assertThrows(RelightException::class.java) { Selection(Golden.bundle, listOf(crashing)) }
    }

    @Test
    fun aCancelledSelfTestStopsAndFreesItsModel() {
        val backends = List(2) { PlaybackBackend() }
        assertThrows(CancellationException::class.java) {
            SelfTest(Golden.bundle, backends, "JVM", 30.seconds) { throw CancellationException() }
        }
        assertEquals(listOf(1 to 0, 0 to 0), backends.map { it.runs to it.unclosed })
    }

    /** tests/mobile/conftest.py checks what this writes against the commands' own reports. */
    @Test
    fun theSelfTestReportsEachBackend() {
        val clock = TestTimeSource()
        val start = clock.markNow()
        val throttling = PlaybackBackend("throttling") {
            clock += if (start.elapsedNow() < 1.seconds) 50.milliseconds else 100.milliseconds
        }
        val nan = PlaybackBackend("nan", Float.NaN) { clock += 1.seconds }
        val backends = listOf(throttling, nan, crashing)
        val test = SelfTest(Golden.bundle, backends, "JVM", 2.seconds, clock)
        Golden.output("bench.json").writeText(test.benchJson())
        Golden.output("parity.json").writeText(test.parityJson())
        val parts = JSONObject(test.benchJson()).objects("rows")[0].getJSONObject("parts_ms")
        assertEquals(mapOf("early" to 50, "sustained" to 100), parts.entries(JSONObject::getInt))
        assertFalse(test.passed)
    }
}
