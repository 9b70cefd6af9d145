package dev.relight

import android.graphics.Bitmap
import dev.relight.core.Face
import dev.relight.core.Light
import dev.relight.core.Lighting
import dev.relight.core.Relit
import dev.relight.core.Still

/** Made by [Relighter.prepare]. Each new light is cheap. */
class Portrait internal constructor(private val worker: Worker, private val still: Still) {
    /** Largest first. */
    val faces: List<Face> = still.faces

    /** The default lighting, fitted to this photo. */
    val suggested: Lighting = still.suggested

    suspend fun relight(lighting: Lighting = suggested): Bitmap =
        worker.perform { still.light(lighting).toBitmap() }

    suspend fun relight(light: Light, ambient: Float = Lighting.DEFAULT_AMBIENT) =
        relight(Lighting(light, ambient))

    /** For a [RelightView], which does the full-size step on the GPU. */
    suspend fun preview(lighting: Lighting = suggested): Relit =
        worker.perform { still.light(lighting) }
}
