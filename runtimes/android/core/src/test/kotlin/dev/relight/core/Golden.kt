package dev.relight.core

import org.json.JSONArray
import org.json.JSONObject
import org.junit.Assert.assertTrue
import java.io.File
import kotlin.math.abs

/** What `python -m export.golden` wrote to the folder that RELIGHT_GOLDEN names. */
object Golden {
    val folder = File(checkNotNull(System.getenv("RELIGHT_GOLDEN")) { "set RELIGHT_GOLDEN" })
    val vectors = JSONObject(File(folder, "vectors.json").readText())
    val bundle = bundle()
    val calls by lazy {
        bundle.manifest.run { references.map { bundle.reference(it, inputs + outputs) } }
    }

    fun bytes(name: String) = File(folder, name).readBytes()

    fun still(name: String) = Shot(vectors.getJSONObject("stills").getJSONObject(name))

    /** `edit` may change any file on its way in. */
    fun bundle(edit: (path: String, ByteArray) -> ByteArray = { _, bytes -> bytes }) =
        ModelBundle("golden") { edit(it, bytes("tflite/$it")) }

    /** For the Python tests to read. */
    fun output(name: String) = File(folder, "kotlin/$name").apply { parentFile.mkdirs() }
}

fun JSONObject.objects(key: String) = getJSONArray(key).list(JSONArray::getJSONObject)

fun JSONObject.floats(key: String) = getJSONArray(key).numbers().map { it.toFloat() }.toFloatArray()

fun JSONArray.numbers() = list(JSONArray::getDouble)

fun JSONObject.toLight(): Light {
    val (azimuth, elevation, intensity, distance, kelvin) =
        listOf("azimuth", "elevation", "intensity", "distance", "kelvin")
            .map { getDouble(it).toFloat() }
    val colour = packed(0) { floats("colour")[it] * 255 }
    return Light(azimuth, elevation, intensity, distance, colour, kelvin)
}

fun JSONObject.toLighting() =
    Lighting(objects("lights").map { it.toLight() }, getDouble("ambient").toFloat())

/** One photo or frame, with what the models said about it and what Python made of it. */
class Shot(val json: JSONObject) {
    val photo = picture(json.getString("photo"))
    val expected = json.objects("pictures").map {
        it.getJSONObject("lighting").toLighting() to picture(it.getString("file"))
    }

    /** The answer that Python got for the same window. */
    fun answer(model: String, window: Window) = checkNotNull(
        json.objects(model).find { call ->
            val asked = listOf(window.left, window.top, window.width, window.height)
            call.getJSONArray("window").numbers().zip(asked).all { (a, b) -> abs(a - b) < 1e-3 }
        },
    ) { "Python never asked $model about $window" }

    private fun picture(file: String): Picture {
        val rgb = Golden.bytes(file)
        val pixels = IntArray(rgb.size / 3) { pixel ->
            packed(OPAQUE) { rgb[3 * pixel + it].toUByte().toFloat() }
        }
        return Picture(json.getInt("width"), json.getInt("height"), pixels)
    }
}

fun playbackFinder(shot: () -> Shot): SubjectFinder {
    fun detector(model: String) = FaceDetector { _, square ->
        shot().answer(model, square).getJSONArray("faces").list(JSONArray::getJSONArray)
            .map { it.numbers() }.map { (x, y, side, score) -> Face(x, y, side, score) }
    }
    return SubjectFinder(FaceFinder(detector("near"), detector("far"))) { _, window ->
        val call = shot().answer("masks", window)
        val side = call.getInt("side")
        Raster(side, side, 1, Golden.bytes(call.getString("file")).toFloats())
    }
}

/** Answers as the network did, times `fault`, if it is asked what Python asked. */
class PlaybackBackend(
    override val name: String = "playback",
    private val fault: Float = 1f,
    private val onRun: () -> Unit = {},
) : Backend {
    override val threads = 1
    var runs = 0
    var unclosed = 0

    override fun compile(graph: GraphSpec) = object : Runner {
        init {
            unclosed++
        }

        override fun run(inputs: Tensors, wanted: List<String>): Tensors {
            check(inputs.keys == graph.inputs.map { it.name }.toSet()) { "given ${inputs.keys}" }
            val image = inputs["image"] ?: inputs.getValue("features")
            val light = inputs["light"] ?: return mapOf("features" to image)
            runs++
            onRun()
            val call = Golden.calls.first {
                near(it.getValue("light"), light, 1e-5f) &&
                    near(it.getValue("image"), image, 1.1f / 255)
            }
            return wanted.associateWith { name ->
                call.getValue(name).let { values -> FloatArray(values.size) { values[it] * fault } }
            }
        }

        override fun close() {
            unclosed--
        }
    }

    private fun near(a: FloatArray, b: FloatArray, tolerance: Float) =
        a.size == b.size && a.indices.all { abs(a[it] - b[it]) <= tolerance }
}

fun assertWithinOneLevel(what: String, expected: Picture, actual: Picture) {
    assertTrue(expected.width == actual.width && expected.height == actual.height)
    var worst = 0
    var differing = 0
    for ((index, pixel) in expected.pixels.withIndex()) {
        for (channel in 0..2) {
            val step = abs(pixel.channel(channel) - actual.pixels[index].channel(channel))
            worst = maxOf(worst, step)
            differing += minOf(step, 1)
        }
    }
    println("$what: $differing of ${3 * expected.pixels.size} values differ, by at most $worst")
    assertTrue("$what is off by $worst levels", worst <= 1)
}
