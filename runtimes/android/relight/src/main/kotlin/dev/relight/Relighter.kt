package dev.relight

import android.content.Context
import android.graphics.Bitmap
import android.os.Build
import androidx.camera.core.ImageAnalysis
import dev.relight.core.FrameStream
import dev.relight.core.Light
import dev.relight.core.Lighting
import dev.relight.core.ModelBundle
import dev.relight.core.Relit
import dev.relight.core.Selection
import dev.relight.core.SelfTest
import dev.relight.core.Still
import kotlinx.coroutines.channels.awaitClose
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.callbackFlow
import kotlinx.coroutines.flow.conflate
import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds

/** Relights photos and camera frames. Call it from any thread: it works on one of its own. */
class Relighter private constructor(
    context: Context,
    folder: String,
    accelerators: List<Accelerator>,
    private val worker: Worker,
) : AutoCloseable {
    private val bundle = context.openBundle(folder)
    private val backends = accelerators.map { LiteRtBackend(context, bundle, it, cached = true) }
    private val selection = Selection(bundle, backends)
    private val network = worker.resources.own(selection.network)
    private val finder = MediaPipe(context, worker.resources).subjectFinder()

    /** The first of those asked for that gave the bundle's reference outputs. */
    val accelerator: Accelerator = backends.first { it === network.backend }.accelerator

    /** Why each accelerator before it was passed over. */
    val rejected: List<String> = selection.rejected

    /** With no `lighting`, one is fitted to the photo. Throws NoFaceException. */
    suspend fun relight(photo: Bitmap, lighting: Lighting? = null): Bitmap =
        prepare(photo).run { relight(lighting ?: suggested) }

    suspend fun relight(photo: Bitmap, light: Light, ambient: Float = Lighting.DEFAULT_AMBIENT) =
        relight(photo, Lighting(light, ambient))

    /** Finds, masks and encodes once, for any number of lightings. Throws NoFaceException. */
    suspend fun prepare(photo: Bitmap): Portrait =
        worker.perform { Portrait(worker, Still(network, finder, photo.toPicture())) }

    /**
     * A camera's frames, upright and lit, until the collector stops or this closes.
     *
     * @param mirrored true for a selfie preview. The light's left is the screen's left either way.
     * @param lighting asked for each frame, on the worker's thread.
     */
    fun stream(
        camera: ImageAnalysis,
        mirrored: Boolean,
        lighting: () -> Lighting = { Lighting.NATURAL },
    ): Flow<Relit> = callbackFlow<Relit> {
        worker.checkOpen()
        val stream = FrameStream(network, finder)
        camera.setAnalyzer(worker.executor) { frame ->
            try {
                // It stays open until it is lit, so that CameraX sends the newest frame next.
                frame.use {
                    worker.checkOpen()
                    val seconds = it.imageInfo.timestamp / 1e9
                    trySend(stream.light(it.toPicture(mirrored), lighting(), seconds))
                }
            } catch (error: Exception) {
                channel.close(error)
            }
        }
        val closing = worker.whenClosed { channel.close() }
        awaitClose {
            closing.dispose()
            camera.clearAnalyzer()
        }
    }.conflate()

    override fun close() = worker.close()

    companion object {
        private val DEFAULT_ACCELERATORS = listOf(Accelerator.GPU, Accelerator.CPU)

        /** Opens a tflite bundle's folder in the app's assets. Throws RelightException. */
        suspend fun fromAssets(
            context: Context,
            folder: String,
            accelerators: List<Accelerator> = DEFAULT_ACCELERATORS,
        ): Relighter {
            val worker = Worker()
            try {
                val app = context.applicationContext
                return worker.perform { Relighter(app, folder, accelerators, worker) }
            } catch (error: Throwable) {
                worker.close()
                throw error
            }
        }

        /** Checks each accelerator, and times it from cold and then for `sustain`. */
        suspend fun selfTest(
            context: Context,
            folder: String,
            accelerators: List<Accelerator> = DEFAULT_ACCELERATORS,
            sustain: Duration = 30.seconds,
        ): SelfTest = Worker().use { worker ->
            val caller = currentCoroutineContext()
            worker.perform {
                val bundle = context.openBundle(folder)
                val backends = accelerators.map { LiteRtBackend(context, bundle, it, false) }
                val phone = "${Build.MANUFACTURER} ${Build.MODEL}, Android ${Build.VERSION.RELEASE}"
                SelfTest(bundle, backends, phone, sustain) { caller.ensureActive() }
            }
        }
    }
}

private fun Context.openBundle(folder: String) =
    folder.trim('/').let { name -> ModelBundle(name) { readAsset("$name/$it") } }
