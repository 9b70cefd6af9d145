package dev.relight.core

import java.util.Locale
import kotlin.coroutines.cancellation.CancellationException
import kotlin.math.abs
import kotlin.math.log10

private const val EXACT_PSNR = 200.0 // Stands for identical tensors, so that JSON stays finite.

/** In dB. The peak is one, or the reference's largest value if greater. NaN scores zero. */
internal fun psnr(actual: FloatArray, expected: FloatArray): Double {
    if (actual.size != expected.size || !actual.all { it.isFinite() }) return 0.0
    val peak = maxOf(expected.maxOf { abs(it) }, 1f)
    val error = actual.indices.sumOf { squared((actual[it] - expected[it]) / peak).toDouble() }
    return (-10 * log10(error / actual.size)).coerceIn(0.0, EXACT_PSNR)
}

/** Runs the bundle's reference inputs, and compares the outputs with PyTorch's. */
internal class Replay(bundle: ModelBundle, network: Network) {
    /** Each output's worst PSNR. */
    val scores = mutableMapOf<String, Double>()

    init {
        val manifest = bundle.manifest
        for (case in manifest.references) {
            val expected = bundle.reference(case, manifest.outputs)
            val inputs = bundle.reference(case, manifest.inputs)
            val actual = network.run(inputs, expected.keys.toList())
            for ((name, values) in expected) {
                val score = psnr(actual.getValue(name), values)
                scores[name] = minOf(score, scores[name] ?: score)
            }
        }
    }

    val misses = bundle.manifest.replayPsnr
        .filter { (name, floor) -> scores.getValue(name) < floor }
        .map { (name, floor) ->
            "%s replays at %.1f dB, under %.1f".format(Locale.ROOT, name, scores[name], floor)
        }
}

/** Runs `work` on a backend. If that fails, notes why in `failures` and returns null. */
internal fun <T> Backend.attempt(failures: MutableList<String>, work: () -> T): T? = try {
    work()
} catch (error: Exception) {
    // No other backend would do better.
    if (error is BundleException || error is CancellationException) throw error
    failures += "$name: ${error.message}"
    null
}

/** The first backend that replays the references, and why each before it was `rejected`. */
class Selection(bundle: ModelBundle, backends: List<Backend>) {
    private val failures = mutableListOf<String>()
    val rejected: List<String> = failures
    val network = backends.firstNotNullOfOrNull { it.attempt(failures) { checked(bundle, it) } }
        ?: throw RelightException("nothing runs ${bundle.name}: ${failures.joinToString("; ")}")

    private fun checked(bundle: ModelBundle, backend: Backend) = Resources().closedOnError {
        val network = own(Network(bundle, backend))
        val misses = Replay(bundle, network).misses
        if (misses.isNotEmpty()) throw RelightException(misses.joinToString(", "))
        network
    }
}
