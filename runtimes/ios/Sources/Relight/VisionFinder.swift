import CoreVideo
import RelightCore
import Vision

// The longer side of what Vision is shown, in pixels.
private let findSide = 1280
private let scanSide = 640
private let followSide = 256
private let maskSide = 512

private let followView = 3.0  // In face sides.

struct VisionFinder: FaceFinder, Segmenter {
    let quality: VNGeneratePersonSegmentationRequest.QualityLevel

    var subjectFinder: SubjectFinder { SubjectFinder(faces: self, segmenter: self) }

    func find(in photo: Pyramid) throws -> [Face] {
        try faces(in: photo.window, of: photo, side: findSide)
    }

    func follow(_ face: Face, in photo: Pyramid) throws -> Face? {
        try faces(in: face.around(followView), of: photo, side: followSide)
            .first(where: face.overlaps)
    }

    func scan(_ photo: Pyramid, known: [Face]) throws -> [Face] {
        try faces(in: photo.window, of: photo, side: scanSide)
            .filter { !known.contains(where: $0.overlaps) }
    }

    func segment(_ window: Window, of photo: Pyramid) throws -> Raster {
        // A request blends each mask with its last, which was of another window, so none is reused.
        let request = VNGeneratePersonSegmentationRequest()
        request.qualityLevel = quality
        request.outputPixelFormat = kCVPixelFormatType_OneComponent8
        try perform(request, on: photo.view(of: window, longerSide: maskSide))
        guard let mask = request.results?.first?.pixelBuffer else {
            throw RelightError.backend("Vision gave no mask")
        }
        return try mask.withRows(.readOnly) { bytes, bytesPerRow in
            Raster(
                bytes: bytes, columns: CVPixelBufferGetWidth(mask),
                rows: CVPixelBufferGetHeight(mask), bytesPerRow: bytesPerRow)
        }
    }

    private func faces(in window: Window, of photo: Pyramid, side: Int) throws -> [Face] {
        let request = VNDetectFaceRectanglesRequest()
        try perform(request, on: photo.view(of: window, longerSide: side))
        return (request.results ?? []).map(\.boundingBox).map { box in
            Face(
                midX: Double(box.midX), midY: Double(box.midY),
                width: Double(box.width), height: Double(box.height), in: window)
        }
    }

    private func perform(_ request: VNRequest, on view: RGBPicture) throws {
        let handler = VNImageRequestHandler(cvPixelBuffer: try view.pixelBuffer(), options: [:])
        do {
            try handler.perform([request])
        } catch {
            throw RelightError.backend("Vision failed: \(error.localizedDescription)")
        }
    }
}
