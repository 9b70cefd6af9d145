package dev.relight.core

/** A photo whose people are found, masked and encoded. Use it from one thread at a time. */
class Still(network: Network, finder: SubjectFinder, picture: Picture) {
    private val subject = finder.find(picture, network.size)
    private val shader = Shader(network, subject, subject.faces.map { 1f })

    /** Largest first. */
    val faces = subject.faces

    /** The default lighting, fitted to this photo. */
    val suggested = meter(subject)

    fun light(lighting: Lighting): Relit {
        val maps = shader(lighting).finished(subject.canvas.image, subject.matte.share)
        return Relit(subject.photo.picture, maps, subject.canvas.grid.window)
    }
}
