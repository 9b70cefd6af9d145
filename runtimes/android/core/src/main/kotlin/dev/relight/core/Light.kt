package dev.relight.core

import java.lang.Math.toDegrees
import java.lang.Math.toRadians
import kotlin.math.atan2
import kotlin.math.cos
import kotlin.math.expm1
import kotlin.math.hypot
import kotlin.math.pow
import kotlin.math.sin

private const val WHITE_KELVIN = 6500f
private const val SECOND_RADIATION_CONSTANT = 1.4388e7 // In nanometre kelvins.
private val PRIMARY_NANOMETRES = listOf(610.0, 550.0, 465.0)
private val LINEAR_LUMINANCE = listOf(0.2126, 0.7152, 0.0722)

internal fun requireWithin(name: String, value: Float, low: Float, high: Float) =
    require(value in low..high) { "$name must be from $low to $high, not $value" }

/**
 * A point light. Positive azimuth is to the picture's right, and positive elevation is above.
 *
 * Angles are degrees, and distance is in rig radii of 1.5 m. Brightness is intensity / distance²,
 * and a frontal light of brightness 1 leaves a face about as bright as it was.
 *
 * @property colour a gel in front of the lamp, as 0xRRGGBB. An Android colour's alpha is ignored.
 */
data class Light(
    val azimuth: Float = 0f,
    val elevation: Float = 0f,
    val intensity: Float = 1f,
    val distance: Float = 1f,
    val colour: Int = 0xffffff,
    val kelvin: Float = WHITE_KELVIN,
) {
    init {
        requireWithin("azimuth", azimuth, -360f, 360f)
        requireWithin("elevation", elevation, -90f, 90f)
        requireWithin("intensity", intensity, 0f, 100f)
        requireWithin("distance", distance, 0.1f, 100f)
        requireWithin("kelvin", kelvin, 1500f, 15000f)
    }

    internal val position: List<Float>
        get() {
            val around = toRadians(azimuth.toDouble())
            val up = toRadians(elevation.toDouble())
            val direction = listOf(cos(up) * sin(around), cos(up) * cos(around), sin(up))
            return direction.map { (distance * it).toFloat() }
        }

    /** Intensity in linear red, green and blue, by Planck's law at each primary. */
    internal val power: FloatArray
        get() {
            val lamp = PRIMARY_NANOMETRES.map { wavelength ->
                val scale = SECOND_RADIATION_CONSTANT / wavelength
                expm1(scale / WHITE_KELVIN) / expm1(scale / kelvin)
            }
            val luminance = lamp.zip(LINEAR_LUMINANCE, Double::times).sum()
            return FloatArray(3) {
                val gel = (colour.channel(it) / 255.0).pow(GAMMA)
                (intensity * gel * lamp[it] / luminance).toFloat()
            }
        }

    companion object {
        /** x points to the picture's right, y toward the camera and z up, in rig radii. */
        fun fromPosition(x: Float, y: Float, z: Float, intensity: Float = 1f) = Light(
            azimuth = toDegrees(atan2(x, y).toDouble()).toFloat(),
            elevation = toDegrees(atan2(z, hypot(x, y)).toDouble()).toFloat(),
            intensity = intensity,
            distance = hypot(hypot(x, y), z),
        )
    }
}
