import CoreVideo
import RelightCore

extension CVPixelBuffer {
    func withRows<T>(
        _ flags: CVPixelBufferLockFlags, _ work: (UnsafeMutableRawPointer, _ bytesPerRow: Int) -> T
    ) throws -> T {
        CVPixelBufferLockBaseAddress(self, flags)
        defer { CVPixelBufferUnlockBaseAddress(self, flags) }
        guard let bytes = CVPixelBufferGetBaseAddress(self) else {
            throw RelightError.backend("a pixel buffer could not be locked")
        }
        return work(bytes, CVPixelBufferGetBytesPerRow(self))
    }
}

extension RGBPicture {
    func pixelBuffer() throws -> CVPixelBuffer {
        var made: CVPixelBuffer?
        let shareable = [kCVPixelBufferIOSurfacePropertiesKey as String: [String: Any]()]
        let status = CVPixelBufferCreate(
            nil, width, height, kCVPixelFormatType_32BGRA, shareable as CFDictionary, &made)
        guard let buffer = made else {
            throw RelightError.backend("Core Video made no pixel buffer (\(status))")
        }
        let length = width * MemoryLayout<UInt32>.size
        try buffer.withRows([]) { bytes, bytesPerRow in
            pixels.withUnsafeBytes { source in
                for row in 0..<height {
                    UnsafeMutableRawBufferPointer(start: bytes + row * bytesPerRow, count: length)
                        .copyBytes(from: source.dropFirst(row * length).prefix(length))
                }
            }
        }
        return buffer
    }
}
