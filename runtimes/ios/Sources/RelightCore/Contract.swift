import Foundation

/// The numbers of docs/contract.md.
enum Contract {
    static let gamma = 2.2
    static let cropPerFace = 2.3
    static let mapStride = 2

    static func luma(_ red: Float, _ green: Float, _ blue: Float) -> Float {
        0.299 * red + 0.587 * green + 0.114 * blue
    }
}
