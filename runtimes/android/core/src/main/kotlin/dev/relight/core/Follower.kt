package dev.relight.core

import kotlin.math.abs

private const val USUAL_FRAME_SECONDS = 1.0 / 30
private const val CANVAS_PER_CROP = 1.25 // The canvas's longer side over the network's size.
private const val STILL_SECONDS = 0.25
private const val NOISE = 0.008f // A change in local brightness that is no movement...
private const val MOVEMENT = 0.05f // ...and one that surely is.
private const val CUT = 0.12 // A mean change in the pattern of brightness that means a new shot.

/**
 * @property renewal the weight of this frame against the past, for each canvas pixel, or null if
 *   there is no past. What stands still is averaged over time, and what moves is not.
 */
internal class Sighting(val subject: Subject, val presences: List<Float>, val renewal: Raster?)

/** Finds the subject of each frame, steadily. */
internal class Follower(private val finder: SubjectFinder, private val size: Int) {
    private var tracker: Tracker? = null
    private var timestamp: Double? = null
    private var glimpse: Pair<Window, Raster>? = null
    private var past: Pair<Window, Raster>? = null // The segmenter's view and mask.

    fun see(photo: Pyramid, now: Double): Sighting? {
        require(now.isFinite()) { "the timestamp must be a finite number of seconds, not $now" }
        val seconds = timestamp?.let { now - it }?.takeIf { it > 0 } ?: USUAL_FRAME_SECONDS
        timestamp = now
        val canvas = photo.canvas(photo.window, photo.window.longerSide / (CANVAS_PER_CROP * size))
        val motion = motion(photo, canvas)
        if (motion == null) tracker = null
        val tracks = (tracker?.apply { advance(photo, seconds) } ?: restart(photo)).tracks
        val before = past
        past = null
        if (tracks.isEmpty()) return null

        // One look at everybody, so that the mask costs the same however many there are.
        val faces = tracks.map { it.face }
        var view = Window.enclosing(faces.map { it.body(photo.window) })
        if (before != null) view = before.first.towards(view, approach(seconds, FADE_SECONDS))
        var rough = finder.segmenter.featheredLook(photo, view, canvas.grid, faces)
        rough.addFaces(tracks.filter { it.seen != null }.map { it.face }, canvas.grid, photo.window)
        var renewal: Raster? = null
        if (before != null && motion != null) {
            val slow = approach(seconds, STILL_SECONDS).toFloat()
            renewal = motion.map { slow + (1 - slow) * ramp(it, NOISE, MOVEMENT) }.resized(rough)
            rough = before.second.towards(rough, renewal)
        }
        past = view to rough
        val subject = Subject(photo, faces, canvas, Matte(canvas, rough))
        return Sighting(subject, tracks.map { it.presence.toFloat() }, renewal)
    }

    private fun restart(photo: Pyramid): Tracker {
        past = null
        return Tracker(finder.faces, photo).also { tracker = it }
    }

    /** How much each place has changed since the last frame, or null at the start of a shot. */
    private fun motion(photo: Pyramid, canvas: Canvas): Raster? {
        val previous = glimpse?.takeIf { it.first == photo.window }?.second
        val current = canvas.image.plane(canvas.image::luma).shrunk(2)
        glimpse = photo.window to current
        if (previous == null) return null
        val difference = current.plane { current[it] - previous[it] }
        val drift = difference.mean().toFloat()
        if (difference.map { abs(it - drift) }.mean() > CUT) return null
        return difference.boxBlurred(3).map(::abs).boxBlurred(5)
    }
}

private fun Window.towards(target: Window, rate: Double) = Window(
    left + (target.left - left) * rate,
    top + (target.top - top) * rate,
    width + (target.width - width) * rate,
    height + (target.height - height) * rate,
)
