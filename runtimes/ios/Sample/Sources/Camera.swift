import AVFoundation
import CoreImage
import Relight

/// The front camera, relit and mirrored. Its state belongs to `queue`.
final class Camera: NSObject, AVCaptureVideoDataOutputSampleBufferDelegate, @unchecked Sendable {
    let frames: AsyncThrowingStream<CGImage, Error>
    private let feed: AsyncThrowingStream<CGImage, Error>.Continuation
    private let session = AVCaptureSession()
    private let queue = DispatchQueue(label: "camera")
    private let context = CIContext()
    private let stream: CameraStream
    private var lighting: Lighting

    init(stream: CameraStream, lighting: Lighting) {
        let pair = AsyncThrowingStream<CGImage, Error>.makeStream(
            bufferingPolicy: .bufferingNewest(1))
        frames = pair.stream
        feed = pair.continuation
        self.stream = stream
        self.lighting = lighting
        super.init()
    }

    func start() async throws {
        guard await AVCaptureDevice.requestAccess(for: .video),
            let device = AVCaptureDevice.default(
                .builtInWideAngleCamera, for: .video, position: .front)
        else { throw RelightError.invalidInput("the front camera is missing or not allowed") }
        let output = AVCaptureVideoDataOutput()
        output.setSampleBufferDelegate(self, queue: queue)
        session.sessionPreset = .hd1280x720
        session.addInput(try AVCaptureDeviceInput(device: device))
        session.addOutput(output)
        queue.async { self.session.startRunning() }
    }

    func stop() { queue.async { self.session.stopRunning() } }

    func light(with lighting: Lighting) { queue.async { self.lighting = lighting } }

    func captureOutput(
        _ output: AVCaptureOutput, didOutput sample: CMSampleBuffer,
        from connection: AVCaptureConnection
    ) {
        guard let frame = sample.imageBuffer else { return }
        do {
            let lit = try stream.relight(
                frame, at: sample.presentationTimeStamp, lighting, orientation: .leftMirrored)
            if let image = context.createCGImage(lit, from: lit.extent) { feed.yield(image) }
        } catch {
            feed.finish(throwing: error)
        }
    }
}
