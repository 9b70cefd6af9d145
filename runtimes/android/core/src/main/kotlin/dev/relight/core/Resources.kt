package dev.relight.core

/** Closes what it owns, last first, since each may depend on those before it. */
class Resources : AutoCloseable {
    private val owned = mutableListOf<AutoCloseable>()

    fun <T : AutoCloseable> own(resource: T) = resource.also { owned += it }

    /** For setting up, which may fail half way. */
    fun <T> closedOnError(work: Resources.() -> T): T = try {
        work()
    } catch (error: Exception) {
        close()
        throw error
    }

    override fun close() {
        owned.asReversed().forEach(AutoCloseable::close)
        owned.clear()
    }
}
