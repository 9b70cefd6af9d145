import Foundation

private let exactPsnr = 200.0  // Stands for identical tensors, so that JSON stays finite.

/// In dB. The peak is one, or the reference's largest value if greater. NaN scores zero.
func psnr(_ actual: [Float], _ expected: [Float]) -> Double {
    guard actual.count == expected.count, actual.allSatisfy(\.isFinite) else { return 0 }
    let peak: Float = expected.reduce(1) { max($0, abs($1)) }
    var error = 0.0
    for (a, b) in zip(actual, expected) { error += Double(squared((a - b) / peak)) }
    return (-10 * log10(error / Double(actual.count))).clamped(0, exactPsnr)
}

/// Runs the bundle's reference inputs, and compares the outputs with PyTorch's.
struct Replay {
    /// Each output's worst PSNR.
    private(set) var scores: [String: Double] = [:]
    private(set) var misses: [String] = []

    init(bundle: ModelBundle, network: Network) throws {
        let manifest = bundle.manifest
        for name in manifest.references {
            let expected = try bundle.reference(name, manifest.outputs)
            let inputs = try bundle.reference(name, manifest.inputs)
            let actual = try network.run(inputs, wanted: Array(expected.keys))
            for (output, values) in expected {
                let score = psnr(actual[output] ?? [], values)
                scores[output] = min(score, scores[output] ?? score)
            }
        }
        for (output, floor) in manifest.replayPsnr.sorted(by: <) {
            guard let score = scores[output], score < floor else { continue }
            misses.append(output + String(format: " replays at %.1f dB, under %.1f", score, floor))
        }
    }
}

extension Backend {
    /// Runs `work`. If this backend fails at it, notes why in `failures` and returns nil.
    func attempt<T>(noting failures: inout [String], _ work: () throws -> T) throws -> T? {
        do {
            return try work()
        } catch RelightError.bundle(let problem) {
            throw RelightError.bundle(problem)  // No other backend would do better.
        } catch let cancellation as CancellationError {
            throw cancellation
        } catch {
            failures.append("\(name): \(error.localizedDescription)")
            return nil
        }
    }
}

/// The first backend that replays the references, and why each before it was `rejected`.
package struct Selection {
    package let network: Network
    package let rejected: [String]

    package init(bundle: ModelBundle, backends: [Backend]) throws {
        var failures: [String] = []
        for backend in backends {
            let checked = try backend.attempt(noting: &failures) { () -> Network in
                let network = try Network(bundle: bundle, backend: backend)
                let misses = try Replay(bundle: bundle, network: network).misses
                if misses.isEmpty { return network }
                throw RelightError.backend(misses.joined(separator: ", "))
            }
            if let checked {
                (network, rejected) = (checked, failures)
                return
            }
        }
        let reasons = failures.joined(separator: "; ")
        throw RelightError.backend("nothing runs \(bundle.name): \(reasons)")
    }
}
