package dev.relight

import android.content.Context
import android.graphics.Bitmap
import android.graphics.ImageFormat
import androidx.camera.core.ImageProxy
import dev.relight.core.Picture
import dev.relight.core.Plane
import dev.relight.core.Relit
import dev.relight.core.YuvFrame

/** Composites on the CPU, so call it off the main thread. [RelightView] uses the GPU. */
fun Relit.toBitmap() = composite().toBitmap()

internal fun Picture.toBitmap(): Bitmap =
    Bitmap.createBitmap(pixels, width, height, Bitmap.Config.ARGB_8888)

internal fun Bitmap.toPicture(): Picture {
    require(!isRecycled) { "the bitmap has been recycled" }
    val hardware = config == Bitmap.Config.HARDWARE
    val readable = if (hardware) copy(Bitmap.Config.ARGB_8888, false) else this
    val pixels = IntArray(width * height)
    readable.getPixels(pixels, 0, width, 0, 0, width, height)
    if (hardware) readable.recycle()
    return Picture(width, height, pixels)
}

internal fun ImageProxy.toPicture(mirrored: Boolean): Picture {
    require(format == ImageFormat.YUV_420_888) {
        "frames must be YUV_420_888, which is ImageAnalysis's default, not format $format"
    }
    val (luma, blue, red) = planes.map { Plane(it.buffer, it.rowStride, it.pixelStride) }
    return YuvFrame(width, height, luma, blue, red).upright(imageInfo.rotationDegrees, mirrored)
}

internal fun Context.readAsset(path: String) = assets.open(path).use { it.readBytes() }
