package dev.relight.core

import kotlin.math.pow

private const val SAMPLES = 96
private const val FACE_SAMPLES = 16
private const val BURNT = 0.92f
private const val WELL_EXPOSED = 0.8
private const val MOST_LIFT = 1.4

/** Fits the default light to a photo, as a photographer would. */
internal fun meter(subject: Subject): Lighting {
    val key = Lighting.NATURAL.lights.single()
    val usualAmbient = Lighting.NATURAL.ambient.toDouble()
    val main = subject.faces.first()
    val head = subject.crop(main, SAMPLES)
    val face = subject.photo.sample(Grid(main.around(0.6), FACE_SAMPLES, FACE_SAMPLES), pad = false)

    // A key against the light that is there would cancel it, and leave the face flat.
    val (left, right) = (0 until FACE_SAMPLES * FACE_SAMPLES)
        .partition { it % FACE_SAMPLES < FACE_SAMPLES / 2 }.toList()
        .map { half -> half.map(face::luma).average() + 0.01 }
    val side = interpolate(left / right, 1.04 to 1.0, 1.16 to -1.0)

    // Exposure is read from highlights, such as eyes, so dark skin is not taken for dim.
    val lift = (WELL_EXPOSED / maxOf(head.image.brightness(99.8), 0.01)).coerceIn(1.0, MOST_LIFT)
    val room = interpolate(face.brightness(75.0), 0.7 to 1.0, 0.95 to 0.75)

    // Burnt-out hair turns grey if it is dimmed, so the sun stays and the key becomes a fill.
    val aboveTheChin = 0 until SAMPLES * (SAMPLES * 2 / 3)
    val burnt = aboveTheChin.count { head.image.luma(it) > BURNT } /
        (aboveTheChin.sumOf { head.mask[it].toDouble() } + 1)
    val ambient = interpolate(burnt, 0.04 to usualAmbient, 0.12 to 1.0)
    val intensity = key.intensity * lift.pow(GAMMA) * room - (ambient - usualAmbient)
    val fitted = key.copy(azimuth = (key.azimuth * side).toFloat(), intensity = intensity.toFloat())
    return Lighting(fitted, ambient.toFloat())
}

private fun Raster.brightness(percent: Double) =
    percentile(List(columns * rows) { brightest(it).toDouble() }, percent)
