import CoreImage
import CoreMedia
import XCTest

@testable import Relight
@testable import RelightCore

/// Core ML, Vision and Core Image themselves. RELIGHT_BUNDLE names a real Core ML bundle.
final class AppleTests: XCTestCase {
    private func folder(_ variable: String) throws -> URL {
        let path = ProcessInfo.processInfo.environment[variable]
        return URL(fileURLWithPath: try XCTUnwrap(path, "set \(variable)"))
    }

    /// The portrait among the golden vectors, and the face that Python found in it.
    private func portrait() throws -> (picture: RGBPicture, face: Face) {
        struct Vectors: Decodable {
            struct Shot: Decodable {
                let photo: String
                let width, height: Int
                let find: [[Double]]
            }
            let stills: [String: Shot]
        }
        let golden = try folder("RELIGHT_GOLDEN")
        let json = try Data(contentsOf: golden.appendingPathComponent("vectors.json"))
        let shot = try XCTUnwrap(JSONDecoder().decode(Vectors.self, from: json).stills["portrait"])
        let rgb = [UInt8](try Data(contentsOf: golden.appendingPathComponent(shot.photo)))
        let raster = Raster(columns: shot.width, rows: shot.height, channels: 3) { _, i in
            Float(rgb[i]) / 255
        }
        let box = shot.find[0]
        return (RGBPicture(raster), Face(x: box[0], y: box[1], side: box[2]))
    }

    private func leftOverRight(_ image: CIImage, _ face: Face) throws -> Double {
        let photo = Pyramid(try RGBPicture(image))
        let cheeks = photo.sample(Grid(face.around(0.7), 16, 16), pad: false)
        let grid = Grid(face.crop, 16, 16)
        let left = cheeks.cut(grid.part(columns: 0..<8, rows: 0..<16)).mean
        return left / cheeks.cut(grid.part(columns: 8..<16, rows: 0..<16)).mean
    }

    func testCoreImageMatchesTheCpuComposite() throws {
        let gain = Raster(columns: 200, rows: 150, channels: 3) { _, i in Float(i % 7) / 4 }
        let maps = Maps(gain: gain, offset: gain.each { _, i in Float(i % 5 - 2) / 20 })
        let window = Window(left: 220, top: 40, width: 800, height: 600)
        let relit = Relit(source: try portrait().picture, maps: maps, window: window)
        var worst: Float = 0
        for (gpu, cpu) in zip(try RGBPicture(relit.image).pixels, relit.composite().pixels) {
            for i in 0..<3 { worst = max(worst, abs(gpu.channel(i) - cpu.channel(i))) }
        }
        XCTAssertLessThanOrEqual(worst, 1)
    }

    func testTheSelfTestPasses() async throws {
        let test = try await Relighter.selfTest(folder: folder("RELIGHT_BUNDLE"), sustain: .zero)
        XCTAssert(test.passed, String(decoding: test.parityJSON, as: UTF8.self))
    }

    func testVisionsBoxIsWithinTheTrainedRange() throws {
        let (picture, expected) = try portrait()
        let found = try VisionFinder(quality: .balanced).find(in: Pyramid(picture))
        let face = try XCTUnwrap(found.first(where: expected.overlaps))
        XCTAssertEqual(face.side / expected.side, 1, accuracy: 0.2)
    }

    func testLeftStaysLeftInPhotosAndMirroredFrames() async throws {
        let relighter = try await Relighter(folder: folder("RELIGHT_BUNDLE"))
        let (picture, face) = try portrait()
        let frame = try picture.pixelBuffer()
        let lighting = Lighting(Light(azimuth: -70), ambient: 0)

        let photo = try await relighter.relight(CIImage(cvPixelBuffer: frame), lighting)
        XCTAssertGreaterThan(try leftOverRight(CIImage(cgImage: photo), face), 1.2)

        let selfie = try relighter.stream()
            .relight(frame, at: .zero, lighting, orientation: .upMirrored)
        let mirrored = Face(x: Double(picture.width) - face.x, y: face.y, side: face.side)
        XCTAssertGreaterThan(try leftOverRight(selfie, mirrored), 1.2)
    }
}
