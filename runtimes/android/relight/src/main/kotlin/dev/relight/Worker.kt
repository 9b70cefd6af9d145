package dev.relight

import dev.relight.core.Resources
import kotlinx.coroutines.Job
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.withContext
import java.util.concurrent.ExecutorService
import java.util.concurrent.Executors

/** The one thread that makes, uses and frees the models. A GPU context belongs to its thread. */
internal class Worker : AutoCloseable {
    val executor: ExecutorService = Executors.newSingleThreadExecutor { Thread(it, "relight") }
    private val dispatcher = executor.asCoroutineDispatcher()
    private val life = Job()

    /** Freed on the thread, when it closes. */
    val resources = Resources()

    fun checkOpen() = check(life.isActive) { "this Relighter is closed" }

    fun whenClosed(action: () -> Unit) = life.invokeOnCompletion { action() }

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
        if (!life.complete()) return
        executor.execute(resources::close)
        executor.shutdown()
    }
}
