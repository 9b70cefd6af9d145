package dev.relight.core

import kotlin.math.abs
import kotlin.math.hypot

internal const val FADE_SECONDS = 0.4
private const val HOLD_SECONDS = 0.4 // A lost face keeps its light: a hand or a turn may hide it.
private const val LOOK_SECONDS = 0.05 // The network forgives a crop that is a frame late.
private const val SCAN_SECONDS = 0.25
private const val SETTLE_SECONDS = 0.5
private const val FOLLOW_AT_ONCE = 0.15 // A move of this many face sides is no jitter.

internal class Track(var face: Face, var presence: Double) {
    /** The detector's latest box, which `face` follows. */
    var seen: Face? = face
    private var lostFor = 0.0

    fun advance(seconds: Double) {
        lostFor = if (seen == null) lostFor + seconds else 0.0
        val step = seconds / FADE_SECONDS * (if (lostFor <= HOLD_SECONDS) 1 else -1)
        presence = (presence + step).coerceIn(0.0, 1.0)
        val target = seen ?: return
        val (x, y, side) = face
        fun rate(change: Double) = minOf(approach(seconds, SETTLE_SECONDS) + change * change, 1.0)
        val move = rate(hypot(target.x - x, target.y - y) / side / FOLLOW_AT_ONCE)
        val grow = rate(abs(target.side / side - 1) / (2 * FOLLOW_AT_ONCE))
        face = target.copy(
            x = x + (target.x - x) * move,
            y = y + (target.y - y) * move,
            side = side + (target.side - side) * grow,
        )
    }
}

/** Follows the faces of one shot. Those in its first frame are lit from the start. */
internal class Tracker(private val finder: FaceFinder, first: Pyramid) {
    val tracks = finder.find(first).mapTo(mutableListOf()) { Track(it, 1.0) }
    private var sinceLook = 0.0
    private var sinceScan = 0.0
    private var scans = 0

    fun advance(photo: Pyramid, seconds: Double) {
        sinceLook += seconds
        if (sinceLook >= LOOK_SECONDS) {
            look(photo, sinceLook)
            sinceLook = 0.0
        }
        for (track in tracks) track.advance(seconds)
        tracks.removeAll { it.presence <= 0 }
    }

    private fun look(photo: Pyramid, seconds: Double) {
        val sightings = mutableListOf<Face>()
        for (track in tracks) {
            // If two tracks meet on one face, the older keeps it.
            track.seen = finder.follow(photo, track.seen ?: track.face)
                ?.takeIf { sightings.none(it::overlaps) }
                ?.also(sightings::add)
        }
        sinceScan += seconds
        if (sinceScan >= SCAN_SECONDS || sightings.isEmpty()) {
            sinceScan = 0.0
            finder.scan(photo, scans++, sightings).forEach(::admit)
        }
    }

    /** A face near one that was just lost is the same person, who moved quickly. */
    private fun admit(face: Face) {
        val lost = tracks.find { it.seen == null && face.crop.within(it.face.around(1.0)).area > 0 }
        if (lost == null) tracks += Track(face, 0.0) else lost.seen = face
    }
}
