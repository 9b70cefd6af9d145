package dev.relight.sample

import android.Manifest
import android.graphics.ImageDecoder
import android.net.Uri
import android.os.Bundle
import android.view.View
import android.widget.TextView
import androidx.activity.ComponentActivity
import androidx.activity.result.contract.ActivityResultContracts.GetContent
import androidx.activity.result.contract.ActivityResultContracts.RequestPermission
import androidx.camera.core.CameraSelector
import androidx.camera.core.ImageAnalysis
import androidx.camera.lifecycle.ProcessCameraProvider
import androidx.camera.lifecycle.awaitInstance
import androidx.lifecycle.lifecycleScope
import dev.relight.RelightView
import dev.relight.Relighter
import dev.relight.core.Light
import dev.relight.core.Lighting
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import java.io.File

private const val BUNDLE = "mobile-tflite-fp16"
private const val PREVIEW_SIDE = 2048

class MainActivity : ComponentActivity() {
    private val picture by lazy { findViewById<RelightView>(R.id.picture) }
    private val status by lazy { findViewById<TextView>(R.id.status) }
    private val lighting = MutableStateFlow(Lighting(Light()))
    private var opened: Relighter? = null
    private var task: Job? = null

    private val pickPhoto = registerForActivityResult(GetContent()) { uri ->
        if (uri != null) switchTo { showPhoto(uri) }
    }
    private val askForCamera = registerForActivityResult(RequestPermission()) { granted ->
        if (granted) switchTo { showCamera() } else status.text = "The camera is not allowed."
    }

    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        setContentView(R.layout.main)
        picture.setOnTouchListener { _, touch ->
            moveLight(touch.x / picture.width, touch.y / picture.height)
            true
        }
        onClick(R.id.photo) { pickPhoto.launch("image/*") }
        onClick(R.id.camera) { askForCamera.launch(Manifest.permission.CAMERA) }
        onClick(R.id.self_test) { switchTo { selfTest() } }
        switchTo { relighter() }
    }

    override fun onStart() {
        super.onStart()
        picture.onResume()
    }

    override fun onStop() {
        super.onStop()
        picture.onPause()
    }

    override fun onDestroy() {
        super.onDestroy()
        opened?.close()
    }

    private fun onClick(id: Int, action: () -> Unit) =
        findViewById<View>(id).setOnClickListener { action() }

    /** x and y run from 0 to 1 over the picture. */
    private fun moveLight(x: Float, y: Float) {
        val across = x.coerceIn(0f, 1f) - 0.5f
        val down = y.coerceIn(0f, 1f) - 0.5f
        lighting.value = Lighting(Light(azimuth = 200 * across, elevation = -120 * down))
        findViewById<View>(R.id.lamp).apply {
            translationX = across * picture.width
            translationY = down * picture.height
        }
    }

    /** Ends whatever is running, and shows any error of the new `work`. */
    private fun switchTo(work: suspend () -> Unit) {
        val previous = task
        task = lifecycleScope.launch {
            previous?.cancelAndJoin()
            try {
                work()
            } catch (error: Exception) {
                if (error is CancellationException) throw error
                status.text = error.message
            }
        }
    }

    private suspend fun relighter(): Relighter {
        val relighter = opened ?: Relighter.fromAssets(this, BUNDLE).also { opened = it }
        val news = listOf("On the ${relighter.accelerator}. Drag the light.") + relighter.rejected
        status.text = news.joinToString("\n")
        return relighter
    }

    private suspend fun showPhoto(uri: Uri) {
        val photo = withContext(Dispatchers.IO) {
            val source = ImageDecoder.createSource(contentResolver, uri)
            ImageDecoder.decodeBitmap(source) { decoder, info, _ ->
                val longer = maxOf(info.size.width, info.size.height)
                decoder.setTargetSampleSize(1 + (longer - 1) / PREVIEW_SIDE)
            }
        }
        val portrait = relighter().prepare(photo)
        lighting.collect { picture.show(portrait.preview(it)) }
    }

    private suspend fun showCamera() {
        val cameras = ProcessCameraProvider.awaitInstance(this)
        val analysis = ImageAnalysis.Builder().build()
        cameras.bindToLifecycle(this, CameraSelector.DEFAULT_FRONT_CAMERA, analysis)
        try {
            relighter().stream(analysis, mirrored = true) { lighting.value }
                .collect { picture.show(it) }
        } finally {
            cameras.unbind(analysis)
        }
    }

    private suspend fun selfTest() {
        status.text = "Testing. This takes about a minute."
        val test = Relighter.selfTest(this, BUNDLE)
        withContext(Dispatchers.IO) {
            File(getExternalFilesDir(null), "bench.json").writeText(test.benchJson())
            File(getExternalFilesDir(null), "parity.json").writeText(test.parityJson())
        }
        status.text = test.verdict
    }
}
