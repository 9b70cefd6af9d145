package dev.relight.core

/** Lights, and how much of the photo's own light stays: 0 is none and 1 is all. */
data class Lighting(val lights: List<Light>, val ambient: Float = DEFAULT_AMBIENT) {
    constructor(light: Light, ambient: Float = DEFAULT_AMBIENT) : this(listOf(light), ambient)

    init {
        requireWithin("ambient", ambient, 0f, 4f)
    }

    companion object {
        const val DEFAULT_AMBIENT = 0.4f

        val NATURAL = Lighting(Light(38f, 18f, 1.25f), 0.5f)
        val LOOP = Lighting(Light(40f, 25f, 1.3f), 0.2f)
        val REMBRANDT = Lighting(Light(55f, 32f, 1.6f), 0.08f)
        val BUTTERFLY = Lighting(Light(0f, 38f, 1.3f), 0.2f)
        val SPLIT = Lighting(Light(85f, 5f, 2.2f), 0.04f)
        val RIM = Lighting(listOf(Light(130f, 20f, 2.2f), Light(-130f, 20f, 2.2f)), 0.5f)
        val SUNSET = Lighting(
            listOf(Light(-55f, 10f, 1.3f, kelvin = 3600f), Light(60f, 30f, 0.15f, kelvin = 12000f)),
            0.2f,
        )
        val NEON = Lighting(
            listOf(
                Light(-65f, 10f, 1.6f, colour = 0xff4fa3),
                Light(65f, 10f, 1.6f, colour = 0x4f8cff),
            ),
            0.1f,
        )
    }
}
