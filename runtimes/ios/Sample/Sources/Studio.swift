import CoreImage
import PhotosUI
import Relight
import SwiftUI

private let bundleName = "mobile-coreml-fp16"
private let previewSide: CGFloat = 2048

@MainActor
final class Studio: ObservableObject {
    @Published private(set) var image: CGImage?
    @Published private(set) var status = "Choose a photo, or the camera."
    @Published private(set) var reports: [URL] = []
    var lighting = Lighting(Light()) {
        didSet { lightingChanged(lighting) }
    }

    private var lightingChanged: (Lighting) -> Void = { _ in }
    private var opened: Relighter?
    private var task: Task<Void, Never>?

    func show(_ item: PhotosPickerItem) {
        switchTo { [self] in
            guard let data = try await item.loadTransferable(type: Data.self),
                let photo = CIImage(data: data, options: [.applyOrientationProperty: true])
            else { throw RelightError.invalidInput("that photo cannot be read") }
            let scale = min(previewSide / max(photo.extent.width, photo.extent.height), 1)
            let shrunk = photo.transformed(
                by: CGAffineTransform(scaleX: scale, y: scale), highQualityDownsample: true)
            let portrait = try await relighter().prepare(shrunk)
            // A drag is faster than the model, so only the newest lighting is kept.
            let (lightings, feed) = AsyncStream.makeStream(
                of: Lighting.self, bufferingPolicy: .bufferingNewest(1))
            lightingChanged = { feed.yield($0) }
            feed.yield(lighting)
            for await newest in lightings { image = try await portrait.relight(newest) }
        }
    }

    func showCamera() {
        switchTo { [self] in
            let camera = Camera(stream: try await relighter().stream(), lighting: lighting)
            lightingChanged = { camera.light(with: $0) }
            try await camera.start()
            defer { camera.stop() }
            for try await frame in camera.frames { image = frame }
        }
    }

    func selfTest() {
        switchTo { [self] in
            status = "Testing. This takes about two minutes."
            let test = try await Relighter.selfTest(folder: Relighter.folder(named: bundleName))
            let contents = ["bench.json": test.benchJSON, "parity.json": test.parityJSON]
            reports = try contents.map { name, json in
                let file = URL.temporaryDirectory.appendingPathComponent(name)
                try json.write(to: file)
                return file
            }
            status = test.verdict
        }
    }

    private func relighter() async throws -> Relighter {
        if let opened { return opened }
        status = "Loading…"
        let relighter = try await Relighter.fromResources(bundleName)
        let news = ["On \(relighter.accelerator). Drag the light."] + relighter.rejected
        status = news.joined(separator: "\n")
        opened = relighter
        return relighter
    }

    /// Ends whatever is running, and shows any error of the new `work`.
    private func switchTo(_ work: @escaping @MainActor () async throws -> Void) {
        let previous = task
        previous?.cancel()
        task = Task {
            await previous?.value
            do {
                try await work()
            } catch {
                if !Task.isCancelled { status = error.localizedDescription }
            }
        }
    }
}
