import Foundation

private let reportFormat = 1
private let leastRuns = 20

/// What replaying a bundle's references on each backend showed, and how long it took there.
public struct SelfTest: Sendable {
    /// Whether the bundle ran, and gave the right answers on every backend that ran it.
    public let passed: Bool
    /// One sentence that names the fastest backend that passes.
    public let verdict: String
    /// As `relight-bench --json` writes it.
    public let benchJSON: Data
    /// As `relight-parity --json` writes it, without the scores that need PyTorch.
    public let parityJSON: Data

    package init(
        bundle: ModelBundle, backends: [Backend], hardware: String, sustain: Duration,
        now: () -> ContinuousClock.Instant = { .now }, isCancelled: () -> Bool = { false }
    ) throws {
        var (trials, skipped) = ([Trial](), [String]())
        for backend in backends {
            let trial = try backend.attempt(noting: &skipped) {
                try Trial(
                    bundle: bundle, backend: backend, sustain: sustain, now: now,
                    isCancelled: isCancelled)
            }
            if let trial { trials.append(trial) }
        }
        let best = trials.filter(\.passed).min { $0.medianMs < $1.medianMs }
        let finding = best.map { "the fastest that passes parity is \(bundle.name) on \($0.name)" }
        passed = !trials.isEmpty && trials.allSatisfy(\.passed)
        verdict = "\(bundle.label): \(finding ?? "no bundle passes parity here")."
        benchJSON = try document([
            "hardware": hardware, "rows": trials.map { $0.row(for: bundle) },
            "skipped": skipped, "fastest": [verdict],
        ])
        let judgement: [String: Any] = [
            "passed": passed, "bundle": bundle.name, "model_bytes": bundle.modelBytes,
            "problems": trials.isEmpty ? skipped : [], "checks": trials.map(\.check),
            "skipped": skipped,
        ]
        parityJSON = try document(["bundles": [judgement]])
    }
}

private func document(_ content: [String: Any]) throws -> Data {
    let versioned = content.merging(["format_version": reportFormat]) { first, _ in first }
    return try JSONSerialization.data(
        withJSONObject: versioned, options: [.prettyPrinted, .sortedKeys])
}

extension ModelBundle {
    fileprivate var label: String { "\(manifest.model) at \(manifest.size)" }
}

private struct Trial {
    let name: String
    let replay: Replay
    let loadMs: Double
    let firstMs: Double
    let runsMs: [Double]

    init(
        bundle: ModelBundle, backend: Backend, sustain: Duration,
        now: () -> ContinuousClock.Instant, isCancelled: () -> Bool
    ) throws {
        let inputs = try bundle.reference(bundle.manifest.references[0], bundle.manifest.inputs)
        let opening = now()
        let network = try Network(bundle: bundle, backend: backend)
        loadMs = (now() - opening) / .milliseconds(1)
        func timeOne() throws -> Double {
            let start = now()
            _ = try network.run(inputs)
            return (now() - start) / .milliseconds(1)
        }
        firstMs = try timeOne()
        let end = now() + sustain
        var runs: [Double] = []
        while runs.count < leastRuns || now() < end {
            if isCancelled() { throw CancellationError() }
            runs.append(try timeOne())
        }
        (name, runsMs) = (backend.name, runs)
        replay = try Replay(bundle: bundle, network: network)
    }

    var passed: Bool { replay.misses.isEmpty }
    var medianMs: Double { percentile(runsMs, 50) }

    var check: [String: Any] {
        ["backend": name, "evidence": "run", "replay": replay.scores, "misses": replay.misses]
    }

    func row(for bundle: ModelBundle) -> [String: Any] {
        let fifth = runsMs.count / 5
        let parts = [
            "early": percentile(Array(runsMs.prefix(fifth)), 50),
            "sustained": percentile(Array(runsMs.suffix(fifth)), 50),
        ]
        var row: [String: Any] = [
            "name": bundle.name, "backend": name, "model": bundle.label,
            "threads": ProcessInfo.processInfo.activeProcessorCount,  // Core ML may use any.
            "median_ms": medianMs, "p90_ms": percentile(runsMs, 90),
            "p99_ms": percentile(runsMs, 99), "load_ms": loadMs, "first_ms": firstMs,
            "file_mb": Double(bundle.modelBytes) / 1e6, "passed": passed, "parts_ms": parts,
            "notes": replay.misses,
        ]
        row["psnr"] = bundle.manifest.parity.compactMap(\.meanPsnr).min()
        return row
    }
}
