import Foundation

let fadeSeconds = 0.4
private let holdSeconds = 0.4  // A lost face keeps its light: a hand or a turn may hide it.
private let lookSeconds = 0.05  // The network forgives a crop that is a frame late.
private let scanSeconds = 0.25
private let settleSeconds = 0.5
private let followAtOnce = 0.15  // A move of this many face sides is no jitter.

final class Track {
    private(set) var face: Face
    private(set) var presence: Double
    /// The detector's latest box, which `face` follows.
    var seen: Face?
    private var lostFor = 0.0

    init(_ face: Face, presence: Double) {
        (self.face, self.presence, seen) = (face, presence, face)
    }

    func advance(by seconds: Double) {
        lostFor = seen == nil ? lostFor + seconds : 0
        let step = (lostFor <= holdSeconds ? seconds : -seconds) / fadeSeconds
        presence = (presence + step).clamped(0, 1)
        guard let seen else { return }
        func rate(_ change: Double) -> Double {
            min(approach(seconds, settlingIn: settleSeconds) + change * change, 1)
        }
        let (across, down, growth) = (seen.x - face.x, seen.y - face.y, seen.side - face.side)
        let move = rate(hypot(across, down) / face.side / followAtOnce)
        let grow = rate(growth / face.side / (2 * followAtOnce))
        let (x, y) = (face.x + across * move, face.y + down * move)
        face = Face(x: x, y: y, side: face.side + growth * grow)
    }
}

/// Follows the faces of one shot. Those in its first frame are lit from the start.
final class Tracker {
    private(set) var tracks: [Track]
    private let finder: FaceFinder
    private var sinceLook = 0.0
    private var sinceScan = 0.0

    init(finder: FaceFinder, first: Pyramid) throws {
        self.finder = finder
        tracks = try finder.find(in: first).map { Track($0, presence: 1) }
    }

    func advance(to photo: Pyramid, by seconds: Double) throws {
        sinceLook += seconds
        if sinceLook >= lookSeconds {
            try look(at: photo, after: sinceLook)
            sinceLook = 0
        }
        for track in tracks { track.advance(by: seconds) }
        tracks.removeAll { $0.presence <= 0 }
    }

    private func look(at photo: Pyramid, after seconds: Double) throws {
        var sightings: [Face] = []
        for track in tracks {
            let seen = try finder.follow(track.seen ?? track.face, in: photo)
            // If two tracks meet on one face, the older keeps it.
            track.seen = seen.flatMap { sightings.contains(where: $0.overlaps) ? nil : $0 }
            if let kept = track.seen { sightings.append(kept) }
        }
        sinceScan += seconds
        if sinceScan >= scanSeconds || sightings.isEmpty {
            sinceScan = 0
            try finder.scan(photo, known: sightings).forEach(admit)
        }
    }

    /// A face near one that was just lost is the same person, who moved quickly.
    private func admit(_ face: Face) {
        let lost = tracks.first { $0.seen == nil && face.crop.within($0.face.around(1)).area > 0 }
        if let lost { lost.seen = face } else { tracks.append(Track(face, presence: 0)) }
    }
}
