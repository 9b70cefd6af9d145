package dev.relight.core

import kotlin.math.ceil

private const val CONFIRMED_SCORE = 0.6
private const val STRICTER_PER_ZOOM = 0.015 // Finer scans have more chances to be wrong.
private const val CLOSE_UP = 0.5 // A face's side over the picture's shorter one.
private const val GROUP_ZOOM = 1.8
private val ZOOMS = listOf(1.0, GROUP_ZOOM, 3.5, 7.0) // 1, 2, 4 and 8 tiles along the longer side.
private const val EASILY_SEEN = 0.11 // A face's side over its tile's.
private const val TILE_OVERLAP = 0.15
private const val SMALLEST_TILE = 96

/** One BlazeFace model. It looks at a square, and answers in the photo's pixels. */
fun interface FaceDetector {
    fun detect(photo: Pyramid, square: Window): List<Face>
}

/** Finds faces of any size, by scanning with the full-range model and checking with the other. */
class FaceFinder(private val near: FaceDetector, private val far: FaceDetector) {
    /** Every face, largest first. Finer scans run if nothing is found, or only just. */
    internal fun find(photo: Pyramid): List<Face> {
        val faces = mutableListOf<Face>()
        for (zoom in ZOOMS) {
            val side = photo.window.longerSide / zoom
            if (zoom > 1 && side < SMALLEST_TILE) break
            for (tile in tiles(photo.window, zoom)) faces += scanTile(photo, tile, faces)
            if (zoom == 1.0) faces += scanCloseUp(photo, faces)
            else if ((faces.minOfOrNull { it.side } ?: 0.0) > EASILY_SEEN * side) break
        }
        return faces.sortedByDescending { it.side }
    }

    /** Where a face is now, if either model is sure of it. */
    internal fun follow(photo: Pyramid, face: Face): Face? =
        lookNear(photo, face)?.takeIf { it.score > CONFIRMED_SCORE }
            ?: lookFar(photo, face)?.takeIf { it.score > CONFIRMED_SCORE }

    /** New faces: in the whole frame on even turns, and in one finer tile on odd ones. */
    internal fun scan(photo: Pyramid, turn: Int, known: List<Face>): List<Face> {
        val tiles = tiles(photo.window, if (turn % 2 == 0) 1.0 else GROUP_ZOOM)
        val faces = scanTile(photo, tiles[turn / 2 % tiles.size], known)
        return if (faces.isEmpty() && known.isEmpty()) scanCloseUp(photo, known) else faces
    }

    /** Either model alone takes some tie knots for faces. */
    private fun scanTile(photo: Pyramid, tile: Window, known: List<Face>): List<Face> {
        val needed = CONFIRMED_SCORE + STRICTER_PER_ZOOM * photo.window.longerSide / tile.width
        return far.detect(photo, tile).unknown(known)
            .mapNotNull { lookNear(photo, it) }
            .filter { (it.score + (lookFar(photo, it)?.score ?: 0.0)) / 2 > needed }
            .unknown(known)
    }

    /** Both models miss a face that fills the picture, unless it has room around it. */
    private fun scanCloseUp(photo: Pyramid, known: List<Face>): List<Face> {
        val (_, _, width, height) = photo.window
        val padded = Window.square(width / 2, height / 2, 1.6 * photo.window.longerSide)
        return near.detect(photo, padded).unknown(known)
            .filter { it.side > CLOSE_UP * minOf(width, height) }
            .mapNotNull { follow(photo, it) }
            .unknown(known)
    }

    private fun lookNear(photo: Pyramid, face: Face) = near.lookAgain(photo, face, 2.5)

    private fun lookFar(photo: Pyramid, face: Face) = far.lookAgain(photo, face, 5.0)
}

/** Centred on a face, the box depends little on how the picture was framed. */
private fun FaceDetector.lookAgain(photo: Pyramid, face: Face, sides: Double) =
    detect(photo, face.around(sides))
        .firstOrNull { it.overlaps(face) && it.side / face.side in 0.5..2.0 }

/** The surest of each group of overlapping faces, unless it is known. */
private fun List<Face>.unknown(known: List<Face>): List<Face> {
    val kept = mutableListOf<Face>()
    for (face in sortedByDescending { it.score }) if (kept.none(face::overlaps)) kept += face
    return kept.filter { known.none(it::overlaps) }
}

/** Overlapping squares that cover the photo. At zoom 1 there is one. */
private fun tiles(photo: Window, zoom: Double): List<Window> {
    val side = photo.longerSide / zoom
    fun centres(length: Double): List<Double> {
        if (length <= side) return listOf(length / 2)
        val steps = ceil((length - side) / (side * (1 - TILE_OVERLAP))).toInt()
        return (0..steps).map { side / 2 + (length - side) * it / steps }
    }
    return centres(photo.height).flatMap { y ->
        centres(photo.width).map { x -> Window.square(x, y, side) }
    }
}
