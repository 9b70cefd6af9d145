package dev.relight.core

import kotlin.math.abs

private const val HEAD_SIDES = 3.2
private const val WORTH_A_CLOSER_LOOK = 2.0 // The body window's area over the head window's.
private const val FEATHER = 0.1
private const val FLOODED = 0.5 // The part of what lies beyond people that a failed mask covers.
private const val FAINTEST = 0.1f

/** A model that says where people are: one plane from 0 to 1, which covers `window`. */
fun interface Segmenter {
    fun segment(photo: Pyramid, window: Window): Raster
}

/** The model sees few pixels, so it looks at each body, then more closely at each head. */
internal fun Segmenter.people(photo: Pyramid, faces: List<Face>, canvas: Grid): Raster {
    val (bodies, heads, nearness) = List(3) { Raster(canvas.columns, canvas.rows) }
    for (body in faces.map { it.body(photo.window) }.distinct()) {
        val part = canvas.part(body)
        bodies.raise(part, featheredLook(photo, body, part.grid, faces))
    }
    for (face in faces) {
        val head = face.around(HEAD_SIDES).within(photo.window)
        if (face.body(photo.window).area <= WORTH_A_CLOSER_LOOK * head.area) continue
        val part = canvas.part(head)
        val seen = look(photo, head, part.grid, faces)
        // A closer look may take a neighbour for background, so it rules only its own head.
        val feather = Feather(head, photo.window)
        val near = part.grid.plane { x, y -> feather.at(x, y) * face.disc(x, y, 1f, 1.5f) }
        heads.raise(part, seen.plane { seen[it] * near[it] })
        nearness.raise(part, near)
    }
    val mask = bodies.plane { bodies[it] * (1 - nearness[it]) + heads[it] }
    mask.addFaces(faces, canvas, photo.window)
    return mask.joinedTo(faces, canvas)
}

internal fun Segmenter.featheredLook(
    photo: Pyramid,
    window: Window,
    onto: Grid,
    faces: List<Face>,
): Raster {
    val seen = look(photo, window, onto, faces)
    val weight = Feather(window, photo.window).run { onto.plane(::at) }
    return seen.plane { seen[it] * weight[it] }
}

private fun Segmenter.look(photo: Pyramid, window: Window, onto: Grid, faces: List<Face>): Raster {
    val mask = segment(photo, window)
    val coarse = mask.shrunk(8)
    val beyond = Grid(window, coarse.columns, coarse.rows).plane { x, y ->
        faces.fold(1f) { product, face -> product * face.beyondOutline(x, y) }
    }
    val spilt = coarse.plane { coarse[it] * beyond[it] }.mean()
    if (spilt <= FLOODED * maxOf(beyond.mean(), FLOODED)) return mask.resampled(window, onto)
    // It has taken a dark, colourless backdrop for hair. Only the outline is left to go by.
    val outside = beyond.resized(mask)
    return mask.plane { mask[it] * (1 - outside[it]) }.resampled(window, onto)
}

/** 1 outside the usual outline of a head and body. */
private fun Face.beyondOutline(atX: Float, atY: Float): Float {
    val below = ramp(((atY - y) / side).toFloat(), 0.5f, 1.2f)
    val body = below * ramp((abs(atX - x) / side).toFloat(), 2f, 1.2f)
    return (1 - body) * (1 - disc(atX, atY, 0.7f, 1.3f))
}

/** 1 inside `window`, falling to 0 toward each of its edges that lies inside the photo. */
private class Feather(window: Window, photo: Window) {
    private val width = (FEATHER * minOf(window.width, window.height)).toFloat()
    private val left = (window.left - slack(window.left - photo.left)).toFloat()
    private val top = (window.top - slack(window.top - photo.top)).toFloat()
    private val right = (window.right + slack(photo.right - window.right)).toFloat()
    private val bottom = (window.bottom + slack(photo.bottom - window.bottom)).toFloat()

    fun at(x: Float, y: Float) = rise(x - left) * rise(right - x) * rise(y - top) * rise(bottom - y)

    private fun rise(inset: Float) = ramp(inset, 0f, width)

    private fun slack(gap: Double) = maxOf(width - 4 * maxOf(gap, 0.0), 0.0)
}

private fun Raster.raise(part: Part, floor: Raster) =
    part.forEach { own, whole -> this[whole] = most(this[whole], floor[own]) }

/** A face is always subject. The model misses some, above all those that fill the picture. */
internal fun Raster.addFaces(faces: List<Face>, canvas: Grid, photo: Window) {
    for (face in faces) {
        val missed = 1 - cut(canvas.part(face.around(0.4))).mean()
        val filling = face.around(1.0).within(photo).area / photo.area
        val radius = maxOf(
            interpolate(missed, 0.2 to 0.15, 0.6 to 0.4),
            interpolate(filling, 0.5 to 0.0, 0.9 to 0.75),
        )
        val part = canvas.part(face.around(2 * radius + 0.2))
        val inner = radius.toFloat()
        raise(part, part.grid.plane { x, y -> face.disc(x, y, inner, inner + 0.1f) })
    }
}

/** Drops the islands that the model sees in a busy background. */
private fun Raster.joinedTo(faces: List<Face>, canvas: Grid): Raster {
    val kept = Raster(columns, rows)
    val pending = IntArray(values.size)
    var count = 0
    fun reach(pixel: Int) {
        if (this[pixel] > FAINTEST && kept[pixel] == 0f) {
            kept[pixel] = this[pixel]
            pending[count++] = pixel
        }
    }
    for (face in faces) canvas.part(face.around(0.2)).forEach { _, whole -> reach(whole) }
    while (count > 0) {
        val pixel = pending[--count]
        for (row in maxOf(pixel / columns - 1, 0)..minOf(pixel / columns + 1, rows - 1)) {
            for (column in maxOf(pixel % columns - 1, 0)..minOf(pixel % columns + 1, columns - 1)) {
                reach(row * columns + column)
            }
        }
    }
    return kept
}
