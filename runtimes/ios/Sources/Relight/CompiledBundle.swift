import CoreML
import CryptoKit
import Foundation
import RelightCore

/// A bundle whose packages have been checked and compiled for this device.
struct CompiledBundle {
    let bundle: ModelBundle
    private let cache: URL

    /// Compiles whatever `cache` lacks. The files' hashes name its entries.
    init(folder: URL, cache: URL, worker: Worker) async throws {
        self.cache = cache
        bundle = try await worker.perform {
            try ModelBundle(
                name: folder.lastPathComponent,
                sha256: { SHA256.hash(data: $0).map { String(format: "%02x", $0) }.joined() },
                read: { try Data(contentsOf: folder.appendingPathComponent($0)) })
        }
        let files = FileManager.default
        try files.createDirectory(at: cache, withIntermediateDirectories: true)
        for graph in bundle.manifest.steps where !files.fileExists(atPath: url(of: graph).path) {
            let source = folder.appendingPathComponent(graph.file)
            let compiled = try await MLModel.compileModel(at: source)
            do {
                try files.moveItem(at: compiled, to: url(of: graph))
            } catch CocoaError.fileWriteFileExists {
                try files.removeItem(at: compiled)  // Another Relighter got there first.
            }
        }
    }

    func url(of graph: GraphSpec) -> URL {
        cache.appendingPathComponent("\(bundle.fingerprint(of: graph)).mlmodelc")
    }

    func backends(_ accelerators: [Accelerator]) -> [CoreMLBackend] {
        accelerators.map { CoreMLBackend(models: self, accelerator: $0) }
    }
}
