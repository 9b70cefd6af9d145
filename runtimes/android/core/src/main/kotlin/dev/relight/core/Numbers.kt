package dev.relight.core

import kotlin.math.exp

// Math.min and Math.max also order NaN and -0, which makes them slow in a pixel loop.
internal fun least(a: Float, b: Float) = if (a < b) a else b

internal fun most(a: Float, b: Float) = if (a > b) a else b

internal fun squared(value: Float) = value * value

/** 0 at `start` and 1 at `stop`, flat beyond both, with no corners (smoothstep). */
internal fun ramp(value: Float, start: Float, stop: Float): Float {
    val t = least(most((value - start) / (stop - start), 0f), 1f)
    return (3 - 2 * t) * t * t
}

/** Along the line between two points, and flat beyond them. */
internal fun interpolate(x: Double, from: Pair<Double, Double>, to: Pair<Double, Double>): Double {
    val t = ((x - from.first) / (to.first - from.first)).coerceIn(0.0, 1.0)
    return from.second + t * (to.second - from.second)
}

internal fun percentile(values: List<Double>, percent: Double): Double {
    val sorted = values.sorted()
    val rank = percent / 100 * sorted.lastIndex
    val below = rank.toInt()
    val above = minOf(below + 1, sorted.lastIndex)
    return sorted[below] + (rank - below) * (sorted[above] - sorted[below])
}

/** The share of the way to its target that a smoothed value goes in `seconds`. */
internal fun approach(seconds: Double, settlingTime: Double) = 1 - exp(-seconds / settlingTime)
