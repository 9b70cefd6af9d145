package dev.relight.core

private const val FULL_COVERAGE = 0.25f
private const val NO_COVERAGE = 1e-12f

/** Keeps a raster where it is known, and continues it ever more smoothly (push-pull). */
internal class Filler(private val known: Raster) {
    private val coverages = pyramid(known)

    operator fun invoke(raster: Raster): Raster {
        val sums = pyramid(raster.each { pixel, i -> raster[i] * known[pixel] })
        var filled = sums.last().map { it / most(coverages.last()[0], NO_COVERAGE) }
        for (level in sums.lastIndex - 1 downTo 0) {
            val sum = sums[level]
            val coverage = coverages[level]
            val inherited = filled.pyramidUp(sum)
            val full = if (level == 0) 1f else FULL_COVERAGE
            filled = sum.each { pixel, i ->
                val trust = least(coverage[pixel] / full, 1f)
                trust / most(coverage[pixel], NO_COVERAGE) * sum[i] + (1 - trust) * inherited[i]
            }
        }
        return filled
    }

    private fun pyramid(base: Raster) =
        generateSequence(base) { if (it.columns * it.rows > 1) it.pyramidDown() else null }.toList()
}
