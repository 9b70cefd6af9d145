import CoreML
import CryptoKit
import Foundation
import RelightCore

/// A bundle whose files have been checked, and where its packages are compiled for this device.
struct CompiledBundle {
    let bundle: ModelBundle
    let cache: ModelCache
    private let folder: URL

    init(folder: URL, cache: URL) throws {
        self.folder = folder
        self.cache = ModelCache(folder: cache, compile: compile)
        bundle = try ModelBundle(
            name: folder.lastPathComponent,
            sha256: { SHA256.hash(data: $0).map { String(format: "%02x", $0) }.joined() },
            read: { try Data(contentsOf: folder.appendingPathComponent($0)) })
    }

    /// Compiles whatever the cache lacks, and then runs `work` with a backend for each accelerator.
    func use<T>(
        _ accelerators: [Accelerator], on worker: Worker, _ work: @escaping ([Backend]) throws -> T
    ) async throws -> T {
        let sources = bundle.manifest.steps.reduce(into: [String: URL]()) { sources, graph in
            sources[bundle.fingerprint(of: graph)] = folder.appendingPathComponent(graph.file)
        }
        let backends = accelerators.map { CoreMLBackend(models: self, accelerator: $0) }
        return try await cache.holding(sources) { try await worker.perform { try work(backends) } }
    }

    func url(of graph: GraphSpec) -> URL { cache.url(of: bundle.fingerprint(of: graph)) }
}

private func compile(_ source: URL) async throws -> URL {
    do {
        return try await MLModel.compileModel(at: source)
    } catch {
        throw RelightError.backend(
            "Core ML cannot compile \(source.lastPathComponent): \(error.localizedDescription)")
    }
}
