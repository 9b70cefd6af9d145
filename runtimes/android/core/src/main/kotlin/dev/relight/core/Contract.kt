package dev.relight.core

// The numbers of docs/contract.md.
internal const val GAMMA = 2.2
internal const val CROP_PER_FACE = 2.3
internal const val MAP_STRIDE = 2

internal fun luma(red: Float, green: Float, blue: Float) =
    0.299f * red + 0.587f * green + 0.114f * blue
