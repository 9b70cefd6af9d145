import Foundation

/// A detector's square box, from about the brows to the chin. x and y are its centre, in pixels.
public struct Face: Equatable, Sendable {
    public let x: Double
    public let y: Double
    public let side: Double

    private static let sameFaceOverlap = 0.4

    var crop: Window { around(Contract.cropPerFace) }

    package func around(_ sides: Double) -> Window {
        let length = side * sides
        return Window(left: x - length / 2, top: y - length / 2, width: length, height: length)
    }

    /// Where the person's body may be.
    func body(in photo: Window) -> Window {
        let (aside, above, below) = (4 * side, 2.5 * side, 11 * side)
        return Window.between(x - aside, y - above, x + aside, y + below).within(photo)
    }

    /// From the centre, in sides.
    func distance(_ toX: Float, _ toY: Float) -> Float {
        (squared(toX - Float(x)) + squared(toY - Float(y))).squareRoot() / Float(side)
    }

    /// 1 within `inner` sides of the centre, and 0 beyond `outer`.
    func disc(_ atX: Float, _ atY: Float, inner: Float, outer: Float) -> Float {
        ramp(distance(atX, atY), outer, inner)
    }

    package func overlaps(_ other: Face) -> Bool {
        let (smaller, reach) = (min(side, other.side), (side + other.side) / 2)
        let across = min(reach - abs(x - other.x), smaller)
        let down = min(reach - abs(y - other.y), smaller)
        return across > 0 && across * down > Self.sameFaceOverlap * smaller * smaller
    }
}

extension Face {
    /// From a box as Vision gives it: in parts of `window`, with the origin at the bottom left.
    package init(midX: Double, midY: Double, width: Double, height: Double, in window: Window) {
        self.init(
            x: window.left + midX * window.width, y: window.bottom - midY * window.height,
            side: (width * window.width + height * window.height) / 2)
    }
}

package protocol FaceFinder {
    /// Every face.
    func find(in photo: Pyramid) throws -> [Face]
    /// Where a face is now, if it is still there.
    func follow(_ face: Face, in photo: Pyramid) throws -> Face?
    /// A quick look for faces that are not `known`.
    func scan(_ photo: Pyramid, known: [Face]) throws -> [Face]
}
