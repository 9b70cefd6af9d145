import Foundation

private let usualFrameSeconds = 1.0 / 30
private let canvasPerCrop = 1.25  // The canvas's longer side over the network's size.
private let stillSeconds = 0.25
private let noise: Float = 0.008  // A change in local brightness that is no movement...
private let movement: Float = 0.05  // ...and one that surely is.
private let cut = 0.12  // A mean change in the pattern of brightness that means a new shot.

struct Sighting {
    let subject: Subject
    let presences: [Float]
    /// The weight of this frame against the past, for each canvas pixel, or nil if there is no
    /// past. What stands still is averaged over time, and what moves is not.
    let renewal: Raster?
}

/// Finds the subject of each frame, steadily.
final class Follower {
    private let finder: SubjectFinder
    private let size: Int
    private var tracker: Tracker?
    private var timestamp = Double.infinity
    private var glimpse: (frame: Window, luma: Raster)?
    private var past: (view: Window, mask: Raster)?

    init(finder: SubjectFinder, size: Int) { (self.finder, self.size) = (finder, size) }

    func see(_ photo: Pyramid, at now: Double) throws -> Sighting? {
        guard now.isFinite else {
            throw RelightError.invalidInput("the timestamp must be finite, not \(now)")
        }
        let seconds = now > timestamp ? now - timestamp : usualFrameSeconds
        timestamp = now
        let reduction = photo.window.longerSide / (canvasPerCrop * Double(size))
        let canvas = photo.canvas(photo.window, reduction: reduction)
        let motion = measureMotion(photo, canvas)
        let before = motion == nil ? nil : past
        past = nil
        if let tracker, motion != nil {
            try tracker.advance(to: photo, by: seconds)
        } else {
            tracker = try Tracker(finder: finder.faces, first: photo)
        }
        guard let tracks = tracker?.tracks, !tracks.isEmpty else { return nil }

        // One look at everybody, so that the mask costs the same however many there are.
        let faces = tracks.map(\.face)
        let bodies = Window.enclosing(faces.map { $0.body(in: photo.window) })
        let rate = approach(seconds, settlingIn: fadeSeconds)
        let view = before?.view.towards(bodies, rate: rate) ?? bodies
        var rough = try finder.segmenter.featheredLook(photo, view, onto: canvas.grid, faces: faces)
        let inSight = tracks.filter { $0.seen != nil }.map(\.face)
        rough.add(inSight, canvas: canvas.grid, photo: photo.window)
        var renewal: Raster?
        if let before, let motion {
            let slow = Float(approach(seconds, settlingIn: stillSeconds))
            let rates = motion.map { slow + (1 - slow) * ramp($0, noise, movement) }
                .resized(like: rough)
            (renewal, rough) = (rates, before.mask.towards(rough, rate: rates))
        }
        past = (view, rough)
        let matte = Matte(canvas: canvas, rough: rough)
        return Sighting(
            subject: Subject(photo: photo, faces: faces, canvas: canvas, matte: matte),
            presences: tracks.map { Float($0.presence) }, renewal: renewal)
    }

    /// How much each place has changed since the last frame, or nil at the start of a shot.
    private func measureMotion(_ photo: Pyramid, _ canvas: Canvas) -> Raster? {
        let current = canvas.image.plane(canvas.image.luma).shrunk(by: 2)
        defer { glimpse = (photo.window, current) }
        guard let previous = glimpse, previous.frame == photo.window else { return nil }
        let difference = current.plane { current[$0] - previous.luma[$0] }
        let drift = Float(difference.mean)
        let change = difference.map { abs($0 - drift) }.mean
        return change > cut ? nil : difference.boxBlurred(width: 3).map(abs).boxBlurred(width: 5)
    }
}
