package dev.relight.core

/** By name, and in the layout that the model file takes. */
typealias Tensors = Map<String, FloatArray>

/** One compiled graph. It returns new arrays, and only those that are `wanted`. */
interface Runner : AutoCloseable {
    fun run(inputs: Tensors, wanted: List<String>): Tensors
}

/** One way to run graphs, such as on the GPU. */
interface Backend {
    val name: String
    val threads: Int

    fun compile(graph: GraphSpec): Runner
}

/** A bundle on one backend: `encode` a crop once, then `shade` it for each light. */
class Network(bundle: ModelBundle, val backend: Backend) : AutoCloseable {
    private val graphs = bundle.manifest.graphs
    private val resources = Resources()
    internal val size = bundle.manifest.size
    private val runners = resources.closedOnError { graphs.map { own(backend.compile(it)) } }

    /** An unsplit bundle can only keep the image. */
    internal fun encode(image: Raster) = encode(mapOf("image" to image.values))

    internal fun shade(encoding: Tensors, position: List<Float>): Maps {
        // Intensity is applied afterwards, so a quantised model stays within its ranges.
        val inputs = encoding + ("light" to (position + 1f).toFloatArray())
        val outputs = runners.last().run(inputs, MAP_NAMES)
        val (gain, offset) = MAP_NAMES.map { name ->
            val values = outputs.getValue(name)
            if (!values.all { it.isFinite() }) {
                throw RelightException("the model gave NaN or infinity on ${backend.name}")
            }
            Raster(size / MAP_STRIDE, size / MAP_STRIDE, 3, values)
        }
        return Maps(gain, offset)
    }

    internal fun run(inputs: Tensors, wanted: List<String> = MAP_NAMES) =
        runners.last().run(encode(inputs - "light") + (inputs - "image"), wanted)

    private fun encode(image: Tensors) =
        if (graphs.size == 1) image else runners[0].run(image, graphs[0].outputs.map { it.name })

    override fun close() = resources.close()

    private companion object {
        val MAP_NAMES = listOf("gain", "offset")
    }
}
