package dev.relight.core

/** Turns a lighting into maps for a subject's canvas. */
internal class Shader(private val network: Network, subject: Subject, presences: List<Float>) {
    private val patches = mutableListOf<Patch>()
    private val encodings = mutableListOf<Tensors>()
    private var shaded = emptyMap<List<Float>, List<Maps>>()

    init {
        for ((face, presence) in subject.faces.zip(presences)) {
            val crop = subject.crop(face, network.size)
            patches += Patch(face, crop, presence)
            encodings += network.encode(crop.image)
        }
    }

    private val spread = Spread(subject.canvas.grid, patches)

    operator fun invoke(lighting: Lighting): Maps {
        val lights = lighting.lights.filter { light -> light.power.any { it > 0 } }
        // Only a light that has moved since the last call runs the network.
        shaded = lights.map { it.position }.distinct().associateWith { shaded[it] ?: shade(it) }
        return spread(
            patches.mapIndexed { face, patch ->
                val each = lights.map { shaded.getValue(it.position)[face] to it.power }
                addLights(patch.pixels, each, lighting.ambient)
            },
        )
    }

    private fun shade(position: List<Float>) = patches.zip(encodings) { patch, encoding ->
        patch.untinted(network.shade(encoding, position))
    }
}
