import XCTest

@testable import RelightCore

/// The conversions that the platform layer relies on.
final class LayoutTests: XCTestCase {
    func testVisionsBoxCountsFromTheBottomLeft() {
        let window = Window(left: 100, top: 50, width: 400, height: 200)
        let face = Face(midX: 0.25, midY: 0.75, width: 0.125, height: 0.25, in: window)
        XCTAssertEqual(face, Face(x: 200, y: 100, side: 50))
    }

    func testAMasksRowPaddingIsSkipped() {
        let bytes: [UInt8] = [0, 255, 9, 9, 255, 51]
        let mask = Raster(bytes: bytes, columns: 2, rows: 2, bytesPerRow: 4)
        XCTAssertEqual(mask.values, [0, 1, 1, 0.2])
    }

    func testATensorBecomesBgra() {
        let bytes = RGBPicture(planar: [1, 0.2, 0], side: 1).pixels.withUnsafeBytes { Array($0) }
        XCTAssertEqual(bytes, [0, 51, 255, 255])
    }

    func testMapsGainAnAlpha() {
        let raster = Raster(columns: 2, rows: 1, channels: 3) { _, i in Float(i) }
        XCTAssertEqual(raster.rgba(alpha: 9), [0, 1, 2, 9, 3, 4, 5, 9])
    }

    func testAViewKeepsItsWindowsShape() {
        let pixels = [UInt32](repeating: 0xff10_2030, count: 3000)
        let photo = Pyramid(RGBPicture(width: 3000, height: 1, pixels: pixels))
        let view = photo.view(of: photo.window, longerSide: 8)
        XCTAssertEqual(view.pixels, Array(pixels.prefix(8)))
    }
}
