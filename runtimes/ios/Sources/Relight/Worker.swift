import Foundation

/// The one queue that uses the models, so that neither the main thread nor Swift's pool waits.
struct Worker: Sendable {
    let queue = DispatchQueue(
        label: "relight", qos: .userInitiated, autoreleaseFrequency: .workItem)

    func perform<T>(_ work: @escaping () throws -> T) async throws -> T {
        try Task.checkCancellation()
        return try await withCheckedThrowingContinuation { continuation in
            queue.async { continuation.resume(with: Result(catching: work)) }
        }
    }
}
