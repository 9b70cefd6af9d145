package dev.relight.core

import kotlin.math.sqrt

// The least that the canvas may have, as multiples of the network's size.
private const val MATTE_DETAIL = 1.4 // Pixels along its longer side.
private const val MAP_DETAIL = 0.7 / MAP_STRIDE // Pixels across the smallest crop.
private const val MOST_CANVAS_PIXELS = 4e6
private const val MARGIN = 24 // Enough background for the matte to learn its colours.

/** What the network sees of one face. The image is already masked. */
internal class Crop(val image: Raster, val mask: Raster)

internal class Subject(
    val photo: Pyramid,
    val faces: List<Face>,
    val canvas: Canvas,
    val matte: Matte,
) {
    fun crop(face: Face, size: Int): Crop {
        val grid = Grid(face.crop, size, size)
        val mask = matte.alpha.resampled(canvas.grid.window, grid, pad = true)
        val pixels = photo.sample(grid, pad = true)
        return Crop(pixels.each { pixel, i -> pixels[i] * mask[pixel] }, mask)
    }
}

class SubjectFinder(internal val faces: FaceFinder, internal val segmenter: Segmenter) {
    /** `size` is the network's. */
    internal fun find(picture: Picture, size: Int): Subject {
        val photo = Pyramid(picture)
        val found = faces.find(photo).ifEmpty { throw NoFaceException() }
        val bodies = Window.enclosing(found.map { it.body(photo.window) })
        val wide = photo.canvas(bodies, reduction(bodies, found, size))
        val rough = segmenter.people(photo, found, wide.grid)
        val part = extent(rough, wide.grid)
        val canvas = Canvas(part.grid, wide.image.cut(part))
        return Subject(photo, found, canvas, Matte(canvas, rough.cut(part), found))
    }

    private fun reduction(window: Window, found: List<Face>, size: Int): Double {
        val forMatte = window.longerSide / (size * MATTE_DETAIL)
        val forMaps = found.minOf { it.crop.width } / (size * MAP_DETAIL)
        return maxOf(minOf(forMatte, forMaps), 2 * sqrt(window.area / MOST_CANVAS_PIXELS))
    }

    private fun extent(mask: Raster, grid: Grid): Part {
        val columns = BooleanArray(mask.columns)
        val rows = BooleanArray(mask.rows)
        for (pixel in mask.values.indices) {
            if (mask[pixel] > 0) {
                columns[pixel % mask.columns] = true
                rows[pixel / mask.columns] = true
            }
        }
        fun span(used: BooleanArray) = IntRange(
            maxOf(used.indexOfFirst { it } - MARGIN, 0),
            minOf(used.indexOfLast { it } + MARGIN, used.lastIndex),
        )
        return grid.part(span(columns), span(rows))
    }
}
