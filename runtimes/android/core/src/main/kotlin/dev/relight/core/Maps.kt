package dev.relight.core

import kotlin.math.pow

private const val KNEE = 0.7f // Relit values above this are compressed.
private const val BLEACH = 0.9f // How far a highlight pales, for the brightness that it loses.
private const val DARKEST = 0.01f

/** relit = pixel * gain + offset, on gamma-encoded values from 0 to 1. */
class Maps(val gain: Raster, val offset: Raster) {
    internal inline fun map(change: (Raster) -> Raster) = Maps(change(gain), change(offset))

    /** With highlights rolled off, and fading to the identity as `weight` falls to 0. */
    internal fun finished(pixels: Raster, weight: Raster): Maps {
        val result = map { Raster(it.columns, it.rows, 3) }
        for (pixel in weight.values.indices) {
            val share = weight[pixel]
            var peak = Float.NEGATIVE_INFINITY
            var white = 1f
            for (i in 3 * pixel until 3 * pixel + 3) {
                peak = most(peak, pixels[i] * gain[i] + offset[i])
                white = most(white, gain[i] + offset[i])
            }
            val scale = rollOff(most(peak, KNEE), white)
            val pale = (1 - scale) * BLEACH
            for (i in 3 * pixel until 3 * pixel + 3) {
                result.gain[i] = 1 - share + share * scale * (1 - pale) * gain[i]
                result.offset[i] = share * scale * ((1 - pale) * offset[i] + pale * peak)
            }
        }
        return result
    }
}

/** Reinhard's curve above the knee, as a scale that takes `white` to 1. */
private fun rollOff(peak: Float, white: Float): Float {
    val excess = peak - KNEE
    val squeeze = excess * (1 / (1 - KNEE) - 1 / (white - KNEE))
    return 1 - excess * squeeze / ((1 + squeeze) * peak)
}

/** Light adds in linear values. These maps are that sum's tangent at `pixels`. */
internal fun addLights(pixels: Raster, lights: List<Pair<Maps, FloatArray>>, ambient: Float): Maps {
    val decode = (GAMMA - 1).toFloat()
    val encode = (1 / GAMMA - 1).toFloat()
    val probe = pixels.map { most(it, DARKEST) }
    val gain = probe.map { ambient * it.pow(decode) }
    val offset = probe.map { 0f }
    for ((maps, power) in lights) {
        for (i in probe.values.indices) {
            val relit = most(probe[i] * maps.gain[i] + maps.offset[i], 0f)
            val weight = power[i % 3] * relit.pow(decode)
            gain[i] += weight * maps.gain[i]
            offset[i] += weight * maps.offset[i]
        }
    }
    val scale = probe.each { _, i -> most(probe[i] * gain[i] + offset[i], 1e-9f).pow(encode) }
    return Maps(gain, offset).map { it.each { _, i -> it[i] * scale[i] } }
}
