import CoreML

/// What Core ML may use. It runs on the CPU whatever the accelerator cannot take.
public enum Accelerator: String, CaseIterable, Sendable {
    case neuralEngine = "CPU_AND_NE"
    case gpu = "CPU_AND_GPU"
    case cpu = "CPU_ONLY"

    var units: MLComputeUnits {
        switch self {
        case .neuralEngine: return .cpuAndNeuralEngine
        case .gpu: return .cpuAndGPU
        case .cpu: return .cpuOnly
        }
    }
}
