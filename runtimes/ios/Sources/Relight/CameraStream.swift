import CoreImage
import CoreMedia
import ImageIO
import RelightCore

/// Made by `Relighter.stream`, for the frames of one camera or video, in order.
public final class CameraStream: @unchecked Sendable {
    private let frames: FrameStream
    private let worker: Worker

    init(_ frames: FrameStream, worker: Worker) {
        self.frames = frames
        self.worker = worker
    }

    /// How many faces the last frame lit.
    public var faceCount: Int { worker.queue.sync { frames.faceCount } }

    /// Blocks, so call it on the capture queue, and the camera will drop the frames it must.
    ///
    /// The frame is turned and mirrored by `orientation` before it is lit, so the light's left is
    /// the screen's left. A frame with no face comes back unlit.
    public func relight(
        _ frame: CVPixelBuffer, at time: CMTime, _ lighting: Lighting = .natural,
        orientation: CGImagePropertyOrientation = .up
    ) throws -> CIImage {
        // `sync` has no pool of its own, and a loop over a video's frames may have none either.
        try autoreleasepool {
            let picture = try RGBPicture(CIImage(cvPixelBuffer: frame).oriented(orientation))
            return try worker.queue.sync { try frames.light(picture, lighting, at: time.seconds) }
                .image
        }
    }
}
