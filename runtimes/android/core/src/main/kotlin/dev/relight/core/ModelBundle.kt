package dev.relight.core

import java.io.IOException
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.security.MessageDigest

/** A folder from `relight-export`. Each file is checked against its hash when it is read. */
class ModelBundle(val name: String, private val fetch: (path: String) -> ByteArray) {
    val manifest = Manifest.parse(contents("manifest.json").decodeToString())

    internal val modelBytes = manifest.graphs.sumOf { read(it.file).size }

    fun sha256(graph: GraphSpec) = manifest.files.getValue(graph.file)

    internal fun reference(case: String, specs: List<TensorSpec>): Tensors = specs.associate {
        val path = "reference/$case/${it.name}.bin"
        val values = read(path).toFloats()
        if (values.size != it.count) throw BundleException("$name/$path is not ${it.shape}")
        it.name to values
    }

    private fun read(path: String) = contents(path).also { bytes ->
        val digest = MessageDigest.getInstance("SHA-256").digest(bytes)
        if (digest.joinToString("") { "%02x".format(it) } != manifest.files[path]) {
            throw BundleException("$name/$path is truncated or altered: copy the bundle again")
        }
    }

    private fun contents(path: String) = try {
        fetch(path)
    } catch (error: IOException) {
        throw BundleException("$name/$path is missing: copy the bundle's whole folder", error)
    }
}

internal fun ByteArray.toFloats() = FloatArray(size / Float.SIZE_BYTES).also {
    ByteBuffer.wrap(this).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(it)
}
