import Foundation

// The least that the canvas may have, as multiples of the network's size.
private let matteDetail = 1.4  // Pixels along its longer side.
private let mapDetail = 0.7 / Double(Contract.mapStride)  // Pixels across the smallest crop.
private let mostCanvasPixels = 4e6
private let margin = 24  // Enough background for the matte to learn its colours.

/// What the network sees of one face. The image is already masked.
struct Crop {
    let image: Raster
    let mask: Raster
}

struct Subject {
    let photo: Pyramid
    let faces: [Face]
    let canvas: Canvas
    let matte: Matte

    func crop(_ face: Face, size: Int) -> Crop {
        let grid = Grid(face.crop, size, size)
        let mask = matte.alpha.resampled(from: canvas.grid.window, onto: grid, pad: true)
        return Crop(image: photo.sample(grid, pad: true).times(mask), mask: mask)
    }
}

package struct SubjectFinder {
    let faces: FaceFinder
    let segmenter: Segmenter

    package init(faces: FaceFinder, segmenter: Segmenter) {
        (self.faces, self.segmenter) = (faces, segmenter)
    }

    /// `size` is the network's.
    func find(in picture: RGBPicture, size: Int) throws -> Subject {
        let photo = Pyramid(picture)
        let found = try faces.find(in: photo).sorted { $0.side > $1.side }
        guard let smallest = found.last else { throw RelightError.noFace }
        let bodies = Window.enclosing(found.map { $0.body(in: photo.window) })
        let forMatte = bodies.longerSide / (Double(size) * matteDetail)
        let forMaps = smallest.crop.width / (Double(size) * mapDetail)
        let forMemory = 2 * (bodies.area / mostCanvasPixels).squareRoot()
        let wide = photo.canvas(bodies, reduction: max(min(forMatte, forMaps), forMemory))
        let rough = try segmenter.people(in: photo, faces: found, canvas: wide.grid)
        let part = try extent(of: rough, on: wide.grid)
        let canvas = Canvas(grid: part.grid, image: wide.image.cut(part))
        let matte = Matte(canvas: canvas, rough: rough.cut(part), faces: found)
        return Subject(photo: photo, faces: found, canvas: canvas, matte: matte)
    }

    private func extent(of mask: Raster, on grid: Grid) throws -> Part {
        let covered = mask.values.indices.filter { mask[$0] > 0 }
        func span(_ used: [Int], _ count: Int) throws -> Range<Int> {
            guard let first = used.min(), let last = used.max() else { throw RelightError.noFace }
            return max(first - margin, 0)..<min(last + 1 + margin, count)
        }
        return try grid.part(
            columns: span(covered.map { $0 % mask.columns }, mask.columns),
            rows: span(covered.map { $0 / mask.columns }, mask.rows))
    }
}
