package dev.relight.core

/** Lights the frames of one camera or video, in order, without flicker. */
class FrameStream(private val network: Network, finder: SubjectFinder) {
    private val follower = Follower(finder, network.size)
    private var past: Pair<Lighting, Maps>? = null

    /** How many faces the last frame lit. */
    @Volatile
    var faceCount = 0
        private set

    /** A frame with no face comes back unchanged. */
    fun light(frame: Picture, lighting: Lighting, timestampSeconds: Double): Relit {
        val before = past?.takeIf { it.first == lighting }?.second
        past = null // A frame that throws may have changed the canvas's size.
        val photo = Pyramid(frame)
        val sighting = follower.see(photo, timestampSeconds)
        faceCount = sighting?.presences?.size ?: 0
        val subject = sighting?.subject ?: return Relit.unchanged(photo)
        val strongest = sighting.presences.max()
        var maps = Shader(network, subject, sighting.presences.map { it / strongest })(lighting)
        if (before != null && sighting.renewal != null) {
            maps = Maps(
                before.gain.towards(maps.gain, sighting.renewal),
                before.offset.towards(maps.offset, sighting.renewal),
            )
        }
        past = lighting to maps
        val weight = subject.matte.share.map { it * strongest }
        return Relit(frame, maps.finished(subject.canvas.image, weight), subject.canvas.grid.window)
    }
}
