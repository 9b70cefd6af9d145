package dev.relight

import android.content.Context
import com.google.ai.edge.litert.BuiltinNpuAcceleratorProvider
import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.CompiledModel.GpuOptions
import com.google.ai.edge.litert.Environment
import dev.relight.core.Backend
import dev.relight.core.GraphSpec
import dev.relight.core.ModelBundle
import dev.relight.core.Runner
import dev.relight.core.Tensors
import com.google.ai.edge.litert.Accelerator as LiteRtAccelerator

private const val CPU_THREADS = 4

/** Runs a bundle in the app's assets. With `cached`, compiled programs outlast the process. */
internal class LiteRtBackend(
    private val context: Context,
    private val bundle: ModelBundle,
    val accelerator: Accelerator,
    private val cached: Boolean,
) : Backend {
    override val name = "Android $accelerator"
    override val threads = CPU_THREADS

    override fun compile(graph: GraphSpec): Runner {
        val npu = accelerator == Accelerator.NPU
        val environment = if (npu) {
            Environment.create(context, BuiltinNpuAcceleratorProvider(context), mapOf(), cached)
        } else {
            Environment.create(context, mapOf(), cached)
        }
        try {
            // LiteRT would quietly run the whole model on the CPU.
            check(!npu || LiteRtAccelerator.NPU in environment.getAvailableAccelerators()) {
                "the app has no NPU libraries for this chip"
            }
            val path = "${bundle.name}/${graph.file}"
            val model = CompiledModel.create(context.assets, path, options(graph), environment)
            return LiteRtRunner(environment, model, graph)
        } catch (error: Exception) {
            environment.close()
            throw error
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
    private val environment: Environment,
    private val model: CompiledModel,
    graph: GraphSpec,
) : Runner {
    private val sources = graph.inputs.associate { it.name to model.createInputBuffer(it.name) }
    private val results = graph.outputs.associate { it.name to model.createOutputBuffer(it.name) }
    private val written = mutableMapOf<String, FloatArray>()

    override fun run(inputs: Tensors, wanted: List<String>): Tensors {
        for ((name, values) in inputs) {
            if (written[name] !== values) sources.getValue(name).writeFloat(values)
            written[name] = values
        }
        model.run(sources, results)
        return wanted.associateWith { results.getValue(it).readFloat() }
    }

    override fun close() {
        for (buffer in sources.values + results.values) buffer.close()
        model.close()
        environment.close()
    }
}
