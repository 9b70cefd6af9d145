package dev.relight

import android.content.Context
import com.google.ai.edge.litert.BuiltinNpuAcceleratorProvider
import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.CompiledModel.GpuOptions
import com.google.ai.edge.litert.Environment
import dev.relight.core.Backend
import dev.relight.core.GraphSpec
import dev.relight.core.ModelBundle
import dev.relight.core.Resources
import dev.relight.core.Runner
import dev.relight.core.Tensors
import java.io.File
import com.google.ai.edge.litert.Accelerator as LiteRtAccelerator

private const val CPU_THREADS = 4
private val NPU_LIBRARIES = listOf("libLiteRtCompilerPlugin", "libLiteRtDispatch")

/** Runs a bundle in the app's assets. With `cached`, compiled programs outlast the process. */
internal class LiteRtBackend(
    private val context: Context,
    private val bundle: ModelBundle,
    val accelerator: Accelerator,
    private val cached: Boolean,
) : Backend {
    override val name = "Android $accelerator"
    override val threads = CPU_THREADS

    override fun compile(graph: GraphSpec): Runner = Resources().closedOnError {
        val environment = own(environment())
        val path = "${bundle.name}/${graph.file}"
        val model = own(CompiledModel.create(context.assets, path, options(graph), environment))
        LiteRtRunner(model, graph, resources = this)
    }

    private fun environment() = when (accelerator) {
        Accelerator.NPU -> Environment.create(context, npuProvider(), mapOf(), cached)
        else -> Environment.create(context, mapOf(), cached)
    }

    /** Without the vendor's libraries LiteRT still offers an NPU, and runs the model on the CPU. */
    private fun npuProvider() = BuiltinNpuAcceleratorProvider(context).apply {
        check(isDeviceSupported()) { "LiteRT does not support this chip's NPU" }
        val installed = File(getLibraryDir()).list().orEmpty()
        for (library in NPU_LIBRARIES) check(installed.any { it.startsWith(library) }) {
            "the app has no $library: add this chip's NPU runtime, with useLegacyPackaging"
        }
    }

    /** One accelerator alone, so that a GPU takes the whole graph or refuses it. */
    private fun options(graph: GraphSpec) =
        CompiledModel.Options(LiteRtAccelerator.valueOf(accelerator.name)).apply {
            val fp32 = bundle.manifest.precision == "fp32"
            cpuOptions = CompiledModel.CpuOptions(numThreads = threads)
            gpuOptions = GpuOptions(
                precision = if (fp32) GpuOptions.Precision.FP32 else GpuOptions.Precision.FP16,
                serializationDir = context.codeCacheDir.path.takeIf { cached },
                modelCacheKey = bundle.sha256(graph).takeIf { cached },
                serializeProgramCache = cached,
            )
        }
}

/** Its buffers are made once. An input that is the same array as last time is not sent again. */
private class LiteRtRunner(
    private val model: CompiledModel,
    graph: GraphSpec,
    private val resources: Resources,
) : Runner {
    private val sources = graph.inputs.map { it.name }
        .associateWith { resources.own(model.createInputBuffer(it)) }
    private val results = graph.outputs.map { it.name }
        .associateWith { resources.own(model.createOutputBuffer(it)) }
    private val written = mutableMapOf<String, FloatArray>()

    override fun run(inputs: Tensors, wanted: List<String>): Tensors {
        for ((name, values) in inputs) {
            if (written[name] !== values) sources.getValue(name).writeFloat(values)
            written[name] = values
        }
        model.run(sources, results)
        return wanted.associateWith { results.getValue(it).readFloat() }
    }

    override fun close() = resources.close()
}
