import Foundation

private let headSides = 3.2
private let worthACloserLook = 2.0  // The body window's area over the head window's.
private let featherShare = 0.1
private let flooded = 0.5  // The part of what lies beyond people that a failed mask covers.
private let faintest: Float = 0.1

/// A model that says where people are: one plane from 0 to 1, which covers `window`.
package protocol Segmenter {
    func segment(_ window: Window, of photo: Pyramid) throws -> Raster
}

extension Segmenter {
    /// The model sees few pixels, so it looks at each body, then more closely at each head.
    func people(in photo: Pyramid, faces: [Face], canvas: Grid) throws -> Raster {
        var bodies = Raster(columns: canvas.columns, rows: canvas.rows)
        var (heads, nearness) = (bodies, bodies)
        for body in Set(faces.map { $0.body(in: photo.window) }) {
            let part = canvas.part(body)
            bodies.raise(part, to: try featheredLook(photo, body, onto: part.grid, faces: faces))
        }
        for face in faces {
            let head = face.around(headSides).within(photo.window)
            guard face.body(in: photo.window).area > worthACloserLook * head.area else { continue }
            let part = canvas.part(head)
            // A closer look may take a neighbour for background, so it rules only its own head.
            let near = part.grid.plane { face.disc($0, $1, inner: 1, outer: 1.5) }
                .times(feather(part.grid, head, photo.window))
            heads.raise(part, to: try look(photo, head, onto: part.grid, faces: faces).times(near))
            nearness.raise(part, to: near)
        }
        var mask = bodies.plane { bodies[$0] * (1 - nearness[$0]) + heads[$0] }
        mask.add(faces, canvas: canvas, photo: photo.window)
        return mask.joined(to: faces, canvas: canvas)
    }

    func featheredLook(
        _ photo: Pyramid, _ view: Window, onto: Grid, faces: [Face]
    ) throws -> Raster {
        try look(photo, view, onto: onto, faces: faces).times(feather(onto, view, photo.window))
    }

    private func look(
        _ photo: Pyramid, _ view: Window, onto: Grid, faces: [Face]
    ) throws -> Raster {
        var mask = try segment(view, of: photo)
        let coarse = mask.shrunk(by: 8)
        let beyond = Grid(view, coarse.columns, coarse.rows).plane { x, y in
            faces.reduce(1) { $0 * $1.beyondOutline(x, y) }
        }
        if coarse.times(beyond).mean > flooded * max(beyond.mean, flooded) {
            // It has taken a dark, colourless backdrop for hair. Only the outline is left to go by.
            mask = mask.times(beyond.map { 1 - $0 }.resized(like: mask))
        }
        return mask.resampled(from: view, onto: onto)
    }
}

extension Face {
    /// 1 outside the usual outline of a head and body.
    fileprivate func beyondOutline(_ atX: Float, _ atY: Float) -> Float {
        let below = ramp((atY - Float(y)) / Float(side), 0.5, 1.2)
        let body = below * ramp(abs(atX - Float(x)) / Float(side), 2, 1.2)
        return (1 - body) * (1 - disc(atX, atY, inner: 0.7, outer: 1.3))
    }
}

/// 1 inside `window`, falling to 0 toward each of its edges that lies inside the photo.
private func feather(_ grid: Grid, _ window: Window, _ photo: Window) -> Raster {
    let width = featherShare * min(window.width, window.height)
    func slack(_ gap: Double) -> Double { max(width - 4 * max(gap, 0), 0) }
    func rise(_ inset: Float) -> Float { ramp(inset, 0, Float(width)) }
    let left = Float(window.left - slack(window.left - photo.left))
    let top = Float(window.top - slack(window.top - photo.top))
    let right = Float(window.right + slack(photo.right - window.right))
    let bottom = Float(window.bottom + slack(photo.bottom - window.bottom))
    return grid.plane { x, y in
        let across = rise(x - left) * rise(right - x)
        return across * rise(y - top) * rise(bottom - y)
    }
}

extension Raster {
    /// A face is always subject. The model misses some, above all those that fill the picture.
    mutating func add(_ faces: [Face], canvas: Grid, photo: Window) {
        for face in faces {
            let missed = 1 - cut(canvas.part(face.around(0.4))).mean
            let filling = face.around(1).within(photo).area / photo.area
            let radius = max(
                interpolate(missed, (0.2, 0.15), (0.6, 0.4)),
                interpolate(filling, (0.5, 0), (0.9, 0.75)))
            let (part, inner) = (canvas.part(face.around(2 * radius + 0.2)), Float(radius))
            raise(part, to: part.grid.plane { face.disc($0, $1, inner: inner, outer: inner + 0.1) })
        }
    }

    fileprivate mutating func raise(_ part: Part, to floor: Raster) {
        part.forEach { own, whole in self[whole] = max(self[whole], floor[own]) }
    }

    /// Drops the islands that the model sees in a busy background.
    fileprivate func joined(to faces: [Face], canvas: Grid) -> Raster {
        var kept = Raster(columns: columns, rows: rows)
        var pending: [Int] = []
        func reach(_ pixel: Int) {
            guard self[pixel] > faintest, kept[pixel] == 0 else { return }
            kept[pixel] = self[pixel]
            pending.append(pixel)
        }
        for face in faces { canvas.part(face.around(0.2)).forEach { _, whole in reach(whole) } }
        while let pixel = pending.popLast() {
            let (y, x) = pixel.quotientAndRemainder(dividingBy: columns)
            for row in max(y - 1, 0)...min(y + 1, rows - 1) {
                for column in max(x - 1, 0)...min(x + 1, columns - 1) {
                    reach(row * columns + column)
                }
            }
        }
        return kept
    }
}
