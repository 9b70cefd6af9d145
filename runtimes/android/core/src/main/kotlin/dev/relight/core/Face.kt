package dev.relight.core

import kotlin.math.abs
import kotlin.math.sqrt

private const val SAME_FACE_OVERLAP = 0.4

/** A detector's square box, from about the brows to the chin. x and y are its centre. */
data class Face(val x: Double, val y: Double, val side: Double, val score: Double = 1.0) {
    internal val crop get() = around(CROP_PER_FACE)

    internal fun around(sides: Double) = Window.square(x, y, side * sides)

    /** Where the person's body may be. */
    internal fun body(photo: Window) =
        Window.between(x - 4 * side, y - 2.5 * side, x + 4 * side, y + 11 * side).within(photo)

    /** From the centre, in sides. */
    internal fun distance(toX: Float, toY: Float) =
        sqrt(squared(toX - x.toFloat()) + squared(toY - y.toFloat())) / side.toFloat()

    /** 1 within `inner` sides of the centre, and 0 beyond `outer`. */
    internal fun disc(atX: Float, atY: Float, inner: Float, outer: Float) =
        ramp(distance(atX, atY), outer, inner)

    internal fun overlaps(other: Face): Boolean {
        val smaller = minOf(side, other.side)
        val reach = (side + other.side) / 2
        val across = minOf(reach - abs(x - other.x), smaller)
        val down = minOf(reach - abs(y - other.y), smaller)
        return across > 0 && across * down > SAME_FACE_OVERLAP * smaller * smaller
    }
}
