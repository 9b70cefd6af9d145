package dev.relight

import android.content.Context
import com.google.mediapipe.framework.image.BitmapImageBuilder
import com.google.mediapipe.framework.image.ByteBufferExtractor
import com.google.mediapipe.tasks.core.BaseOptions
import com.google.mediapipe.tasks.vision.facedetector.FaceDetector.FaceDetectorOptions
import com.google.mediapipe.tasks.vision.imagesegmenter.ImageSegmenter
import com.google.mediapipe.tasks.vision.imagesegmenter.ImageSegmenter.ImageSegmenterOptions
import dev.relight.core.Face
import dev.relight.core.FaceDetector
import dev.relight.core.FaceFinder
import dev.relight.core.Picture
import dev.relight.core.Raster
import dev.relight.core.Resources
import dev.relight.core.Segmenter
import dev.relight.core.SubjectFinder
import com.google.mediapipe.tasks.vision.facedetector.FaceDetector as DetectorTask

private const val CANDIDATE_SCORE = 0.4f
private const val SEGMENTER_SIZE = 256

/** MediaPipe's tasks, on the CPU, with the models that the Python package runs. */
internal class MediaPipe(private val context: Context, private val resources: Resources) {
    fun subjectFinder() = SubjectFinder(
        FaceFinder(
            near = detector("face_detection_short_range", size = 128),
            far = detector("face_detection_full_range_sparse", size = 192),
        ),
        segmenter(),
    )

    private fun detector(name: String, size: Int): FaceDetector {
        val options = FaceDetectorOptions.builder()
            .setBaseOptions(model(name))
            .setMinDetectionConfidence(CANDIDATE_SCORE)
            .build()
        val task = resources.own(DetectorTask.createFromOptions(context, options))
        return FaceDetector { photo, square ->
            val scale = square.width / size
            val result = image(photo.view(square, size, pad = true)).use { task.detect(it) }
            result.detections().map {
                val box = it.boundingBox()
                Face(
                    x = square.left + box.centerX() * scale,
                    y = square.top + box.centerY() * scale,
                    side = box.width() * scale,
                    score = it.categories()[0].score().toDouble(),
                )
            }
        }
    }

    private fun segmenter(): Segmenter {
        val options = ImageSegmenterOptions.builder()
            .setBaseOptions(model("selfie_segmentation"))
            .setOutputConfidenceMasks(true)
            .build()
        val task = resources.own(ImageSegmenter.createFromOptions(context, options))
        return Segmenter { photo, window ->
            // The window is stretched, since the model takes black padding for clothes.
            val view = photo.view(window, SEGMENTER_SIZE, pad = false)
            image(view).use { task.segment(it) }.confidenceMasks().get().single().use { mask ->
                val raster = Raster(mask.width, mask.height)
                ByteBufferExtractor.extract(mask).asFloatBuffer().get(raster.values)
                raster
            }
        }
    }

    private fun model(name: String) =
        BaseOptions.builder().setModelAssetPath("relight/$name.tflite").build()

    private fun image(picture: Picture) = BitmapImageBuilder(picture.toBitmap()).build()
}
