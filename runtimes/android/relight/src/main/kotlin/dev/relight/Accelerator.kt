package dev.relight

enum class Accelerator {
    /** Needs the chip vendor's libraries in the app. What the NPU cannot take runs on the CPU. */
    NPU,
    GPU,
    CPU,
}
