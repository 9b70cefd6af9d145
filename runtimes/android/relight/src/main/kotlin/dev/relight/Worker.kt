package dev.relight

import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.withContext
import java.util.concurrent.ExecutorService
import java.util.concurrent.Executors

/** The one thread that makes, uses and frees the models. A GPU context belongs to its thread. */
internal class Worker : AutoCloseable {
    val executor: ExecutorService = Executors.newSingleThreadExecutor { Thread(it, "relight") }
    private val dispatcher = executor.asCoroutineDispatcher()
    private val owned = mutableListOf<AutoCloseable>()

    @Volatile
    private var closed = false

    fun <T : AutoCloseable> own(resource: T) = resource.also { owned += it }

    fun checkOpen() = check(!closed) { "this Relighter is closed" }

    suspend fun <T> perform(work: () -> T): T {
        checkOpen()
        return withContext(dispatcher) {
            checkOpen()
            work()
        }
    }

    /** Returns at once. Work that has started finishes first. */
    @Synchronized
    override fun close() {
        if (closed) return
        closed = true
        executor.execute { owned.asReversed().forEach(AutoCloseable::close) }
        executor.shutdown()
    }
}
