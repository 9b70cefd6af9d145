package dev.relight.core

import org.json.JSONObject
import kotlin.time.Duration
import kotlin.time.DurationUnit
import kotlin.time.TimeSource
import kotlin.time.measureTime
import kotlin.time.measureTimedValue

private const val REPORT_FORMAT = 1
private const val LEAST_RUNS = 20

/**
 * Replays a bundle's references on each backend, and times it cold and for `sustain`.
 *
 * @param checkCancelled is called between runs, and may throw CancellationException.
 */
class SelfTest(
    private val bundle: ModelBundle,
    backends: List<Backend>,
    private val hardware: String,
    private val sustain: Duration,
    private val clock: TimeSource = TimeSource.Monotonic,
    private val checkCancelled: () -> Unit = {},
) {
    private class Trial(
        val backend: Backend,
        val replay: Replay,
        val loadMs: Double,
        val firstMs: Double,
        val runsMs: List<Double>,
    ) {
        val passed = replay.misses.isEmpty()
        val medianMs = percentile(runsMs, 50.0)
    }

    private val model = "${bundle.manifest.model} at ${bundle.manifest.size}"
    private val skipped = mutableListOf<String>()
    private val trials = backends.mapNotNull { it.attempt(skipped) { measure(it) } }

    /** Whether the bundle ran, and gave the right answers on every backend that ran it. */
    val passed = trials.isNotEmpty() && trials.all { it.passed }

    /** One sentence that names the fastest backend that passes. */
    val verdict = trials.filter { it.passed }.minByOrNull { it.medianMs }
        ?.let { "$model: the fastest that passes parity is ${bundle.name} on ${it.backend.name}." }
        ?: "$model: no bundle passes parity here."

    /** As `relight-bench --json` writes it. */
    fun benchJson() = document(
        "hardware" to hardware,
        "rows" to trials.map(::row),
        "skipped" to skipped,
        "fastest" to listOf(verdict),
    )

    /** As `relight-parity --json` writes it, without the scores that need PyTorch. */
    fun parityJson() = document(
        "bundles" to listOf(
            mapOf(
                "passed" to passed,
                "bundle" to bundle.name,
                "model_bytes" to bundle.modelBytes,
                "problems" to if (trials.isEmpty()) skipped else emptyList(),
                "checks" to trials.map(::check),
                "skipped" to skipped,
            ),
        ),
    )

    private fun measure(backend: Backend): Trial {
        val inputs = bundle.reference(bundle.manifest.references[0], bundle.manifest.inputs)
        val (network, load) = clock.measureTimedValue { Network(bundle, backend) }
        return network.use {
            // A runner skips the upload of an array that it has seen, so each run gets a copy.
            fun timeOne() = inputs.mapValues { it.value.copyOf() }
                .let { fresh -> clock.measureTime { network.run(fresh) }.ms }
            val first = timeOne()
            val end = clock.markNow() + sustain
            val runs = mutableListOf<Double>()
            while (runs.size < LEAST_RUNS || end.hasNotPassedNow()) {
                checkCancelled()
                runs += timeOne()
            }
            Trial(backend, Replay(bundle, network), load.ms, first, runs)
        }
    }

    private fun row(trial: Trial): Map<String, Any> {
        val fifth = trial.runsMs.size / 5
        return mapOf(
            "name" to bundle.name,
            "backend" to trial.backend.name,
            "threads" to trial.backend.threads,
            "median_ms" to trial.medianMs,
            "p90_ms" to percentile(trial.runsMs, 90.0),
            "p99_ms" to percentile(trial.runsMs, 99.0),
            "load_ms" to trial.loadMs,
            "first_ms" to trial.firstMs,
            "file_mb" to bundle.modelBytes / 1e6,
            "model" to model,
            "psnr" to (bundle.manifest.exportPsnr ?: JSONObject.NULL),
            "passed" to trial.passed,
            "parts_ms" to mapOf(
                "early" to percentile(trial.runsMs.take(fifth), 50.0),
                "sustained" to percentile(trial.runsMs.takeLast(fifth), 50.0),
            ),
            "notes" to trial.replay.misses,
        )
    }

    private fun check(trial: Trial) = mapOf(
        "backend" to trial.backend.name,
        "evidence" to "run",
        "replay" to trial.replay.scores,
        "misses" to trial.replay.misses,
    )

    private fun document(vararg content: Pair<String, Any>): String =
        JSONObject(mapOf("format_version" to REPORT_FORMAT, *content)).toString(1)
}

private val Duration.ms get() = toDouble(DurationUnit.MILLISECONDS)
