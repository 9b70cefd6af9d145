import CoreML
import RelightCore

struct CoreMLBackend: Backend {
    let models: CompiledBundle
    let accelerator: Accelerator

    var name: String { "Core ML \(accelerator.rawValue)" }

    func load(_ graph: GraphSpec) throws -> Runner {
        let configuration = MLModelConfiguration()
        configuration.computeUnits = accelerator.units
        let model = try MLModel(contentsOf: models.url(of: graph), configuration: configuration)
        return { inputs, wanted in
            // The self-test runs thousands of predictions in one work item.
            try autoreleasepool { () throws -> Tensors in
                var features: [String: Any] = [:]
                for spec in graph.inputs {
                    features[spec.name] = try inputs[spec.name].map { try feature($0, as: spec) }
                }
                let provider = try MLDictionaryFeatureProvider(dictionary: features)
                let prediction = try model.prediction(from: provider)
                var outputs: Tensors = [:]
                for name in wanted {
                    // The Neural Engine pads rows, and a shaped array follows the strides.
                    let array = prediction.featureValue(for: name)?.multiArrayValue
                    outputs[name] = array.map { MLShapedArray<Float>(converting: $0).scalars }
                }
                return outputs
            }
        }
    }
}

private func feature(_ values: [Float], as spec: TensorSpec) throws -> MLFeatureValue {
    if spec.isPicture {
        let picture = RGBPicture(planar: values, side: spec.shape[3])
        return MLFeatureValue(pixelBuffer: try picture.pixelBuffer())
    }
    let array = MLShapedArray<Float>(scalars: values, shape: spec.shape)
    return MLFeatureValue(multiArray: MLMultiArray(array))
}
