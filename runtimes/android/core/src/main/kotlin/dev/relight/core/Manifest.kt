package dev.relight.core

import org.json.JSONArray
import org.json.JSONException
import org.json.JSONObject

private const val FORMAT_VERSION = 1
private const val SEGMENT = "[A-Za-z0-9_][A-Za-z0-9_.-]*"
private val FILE_NAME = Regex("$SEGMENT(/$SEGMENT)*")

/** `shape` is channels first, whatever the layout. */
data class TensorSpec(val name: String, val shape: List<Int>, val layout: String) {
    internal val count get() = shape.fold(1, Int::times)
}

class GraphSpec(val file: String, val inputs: List<TensorSpec>, val outputs: List<TensorSpec>)

/** `manifest.json`. Parsing refuses any bundle that this library could misread. */
class Manifest private constructor(json: JSONObject) {
    val model: String = json.getString("model")
    val precision: String = json.getString("precision")
    val size = json.getInt("size")

    /** In the order in which they run. */
    val graphs = json.getJSONObject("graphs").let { all ->
        val names = if (all.has("relight")) listOf("relight") else listOf("encode", "shade")
        demand(all.length() == names.size) { "it has graphs that this release does not know" }
        names.map { graph(all.getJSONObject(it)) }
    }
    internal val references = json.getJSONArray("references").list(JSONArray::getString)
    internal val replayPsnr = json.getJSONObject("replay_psnr").entries(JSONObject::getDouble)
    internal val files = json.getJSONObject("files").entries(JSONObject::getString)
    internal val exportPsnr = json.getJSONArray("parity").list(JSONArray::getJSONObject)
        .filterNot { it.isNull("mean_psnr") }.minOfOrNull { it.getDouble("mean_psnr") }

    /** What the caller gives: the tensors that no graph makes. */
    internal val inputs = graphs.flatMap { it.inputs } - graphs.flatMap { it.outputs }.toSet()
    internal val outputs = graphs.last().outputs

    init {
        val image = TensorSpec("image", listOf(1, 3, size, size), "NHWC")
        demand(inputs == listOf(image, TensorSpec("light", listOf(1, 4), "NC"))) {
            "its inputs are $inputs, not a crop and a light"
        }
        for (name in listOf("gain", "offset")) {
            val map = TensorSpec(name, listOf(1, 3, size / MAP_STRIDE, size / MAP_STRIDE), "NHWC")
            demand(map in outputs) { "it has no output $map" }
        }
        demand(references.isNotEmpty() && replayPsnr.keys == outputs.map { it.name }.toSet()) {
            "it has no references to check an accelerator with"
        }
        for (name in files.keys) demand(FILE_NAME.matches(name)) { "$name is not a file in it" }
        for (graph in graphs) demand(graph.file in files) { "${graph.file} has no hash" }
    }

    internal companion object {
        fun parse(text: String): Manifest = try {
            val json = JSONObject(text)
            val version = json.getInt("format_version")
            demand(version <= FORMAT_VERSION) {
                "it has format $version, and this release reads up to $FORMAT_VERSION"
            }
            demand(json.optJSONObject("graphs")?.has("estimate") != true) {
                "it estimates light, and does not relight: export mobile or full"
            }
            val target = json.getString("target")
            demand(target == "tflite") { "it is for $target: export it with --target tflite" }
            Manifest(json)
        } catch (error: JSONException) {
            throw BundleException("the bundle's manifest is damaged (${error.message})", error)
        }
    }
}

private fun demand(condition: Boolean, problem: () -> String) {
    if (!condition) throw BundleException("cannot use the bundle: ${problem()}")
}

private fun graph(json: JSONObject): GraphSpec {
    fun tensors(key: String) = json.getJSONArray(key).list(JSONArray::getJSONObject).map {
        val shape = it.getJSONArray("shape").list(JSONArray::getInt)
        TensorSpec(it.getString("name"), shape, it.getString("layout"))
    }
    return GraphSpec(json.getString("file"), tensors("inputs"), tensors("outputs"))
}

internal fun <T> JSONArray.list(get: JSONArray.(Int) -> T) = List(length()) { get(this, it) }

internal fun <T> JSONObject.entries(get: JSONObject.(String) -> T): Map<String, T> =
    keys().asSequence().map { it as String }.associateWith { get(this, it) }
