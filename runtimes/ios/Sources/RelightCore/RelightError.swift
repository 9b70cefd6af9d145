import Foundation

public enum RelightError: Error, Equatable, LocalizedError {
    /// The bundle is missing, damaged, or not one that this library can run.
    case bundle(String)
    /// A light, a picture or a timestamp is out of range.
    case invalidInput(String)
    /// The model could not run, or gave wrong answers.
    case backend(String)
    case noFace

    public var errorDescription: String? {
        switch self {
        case .bundle(let message), .invalidInput(let message), .backend(let message): return message
        case .noFace: return "no face was found"
        }
    }
}
