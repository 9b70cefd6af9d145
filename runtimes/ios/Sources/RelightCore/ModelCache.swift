import Foundation

/// One bundle's compiled models, which outlast the process.
package struct ModelCache {
    private let folder: URL
    private let compile: (URL) async throws -> URL

    /// `compile` takes a model's source, and leaves its result anywhere.
    package init(folder: URL, compile: @escaping (URL) async throws -> URL) {
        (self.folder, self.compile) = (folder, compile)
    }

    package func url(of key: String) -> URL { folder.appendingPathComponent("\(key).mlmodelc") }

    /// Runs `work` once each source is compiled under its key.
    ///
    /// The system may purge part of a cached model, so a failure to run one compiles it again.
    package func holding<T>(
        _ sources: [String: URL], _ work: () async throws -> T
    ) async throws -> T {
        let reused = try await fill(from: sources)
        do {
            return try await work()
        } catch RelightError.backend where reused {
            clear()
            _ = try await fill(from: sources)
            return try await work()
        }
    }

    package func clear() { try? FileManager.default.removeItem(at: folder) }

    /// Drops what an older bundle left. Returns whether any model was already there.
    private func fill(from sources: [String: URL]) async throws -> Bool {
        let files = FileManager.default
        try files.createDirectory(at: folder, withIntermediateDirectories: true)
        let present = Set(try files.contentsOfDirectory(atPath: folder.path))
        let wanted = Set(sources.keys.map { url(of: $0).lastPathComponent })
        for stale in present.subtracting(wanted) {
            try? files.removeItem(at: folder.appendingPathComponent(stale))
        }
        for (key, source) in sources where !present.contains(url(of: key).lastPathComponent) {
            let compiled = try await compile(source)
            do {
                try files.moveItem(at: compiled, to: url(of: key))
            } catch CocoaError.fileWriteFileExists {
                try files.removeItem(at: compiled)  // Another Relighter got there first.
            }
        }
        return !present.isDisjoint(with: wanted)
    }
}
