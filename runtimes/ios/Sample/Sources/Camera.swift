import AVFoundation
import CoreImage
import Relight

/// The front camera, relit and mirrored. `lighting` belongs to `queue`.
final class Camera: NSObject, AVCaptureVideoDataOutputSampleBufferDelegate, @unchecked Sendable {
    let frames: AsyncThrowingStream<CGImage, Error>
    private let feed: AsyncThrowingStream<CGImage, Error>.Continuation
    private let session = AVCaptureSession()
    private let output = AVCaptureVideoDataOutput()
    private let queue = DispatchQueue(label: "frames")
    private let control = DispatchQueue(label: "session")  // Starting and stopping block.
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
        let input = try AVCaptureDeviceInput(device: device)
        session.sessionPreset = .hd1280x720
        guard session.canAddInput(input), session.canAddOutput(output) else {
            throw RelightError.invalidInput("the front camera cannot give 720p frames")
        }
        session.addInput(input)
        session.addOutput(output)
        output.setSampleBufferDelegate(self, queue: queue)
        control.async { self.session.startRunning() }
    }

    func stop() {
        control.async {
            self.session.stopRunning()
            self.output.setSampleBufferDelegate(nil, queue: nil)
        }
    }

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
