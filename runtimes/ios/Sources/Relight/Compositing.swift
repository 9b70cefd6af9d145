import CoreImage
import RelightCore

private let context = CIContext(options: [.cacheIntermediates: false])
private let sRGB = CGColorSpace(name: CGColorSpace.sRGB)!
private let mostPixels: CGFloat = 200_000_000

extension RGBPicture {
    /// Core Image undoes any row padding, YUV matrix and colour profile.
    init(_ image: CIImage) throws {
        let bounds = image.extent.integral
        guard !bounds.isEmpty, bounds.width * bounds.height <= mostPixels else {
            throw RelightError.invalidInput("the picture must have from 1 pixel to 200 megapixels")
        }
        let (width, height) = (Int(bounds.width), Int(bounds.height))
        var pixels = [UInt32](repeating: 0, count: width * height)
        context.render(
            image, toBitmap: &pixels, rowBytes: 4 * width, bounds: bounds, format: .BGRA8,
            colorSpace: sRGB)
        self.init(width: width, height: height, pixels: pixels)
    }

    /// With no colour space, so that Core Image leaves the values as they are.
    var codeValues: CIImage { unmanaged(pixels, width, height, .BGRA8) }
}

extension CIImage {
    func rendered() throws -> CGImage {
        let made = context.createCGImage(
            self, from: extent, format: .RGBA8, colorSpace: sRGB, deferred: false)
        guard let made else { throw RelightError.backend("Core Image could not render") }
        return made
    }
}

extension Relit {
    /// `composite()`, on the GPU.
    var image: CIImage { image(from: source.codeValues) }

    /// The maps act on gamma-encoded values, so the inputs carry no colour space, and only the
    /// result is declared sRGB. That makes it right in any CIContext.
    func image(from photo: CIImage) -> CIImage {
        let gain = placed(maps.gain, alpha: 1).composited(over: .white)
        let offset = placed(maps.offset, alpha: 0)  // Adding it must leave the photo's alpha.
        let lit = photo
            .applyingFilter("CIMultiplyCompositing", parameters: [kCIInputBackgroundImageKey: gain])
            .applyingFilter(
                "CIAdditionCompositing", parameters: [kCIInputBackgroundImageKey: offset]
            )
            .applyingFilter("CIColorClamp")
            .cropped(to: photo.extent)
        return lit.matchedToWorkingSpace(from: sRGB) ?? lit
    }

    private func placed(_ map: Raster, alpha: Float) -> CIImage {
        let area = rect(window)
        let transform = CGAffineTransform(translationX: area.minX, y: area.minY)
            .scaledBy(x: area.width / CGFloat(map.columns), y: area.height / CGFloat(map.rows))
        return unmanaged(map.rgba(alpha: alpha), map.columns, map.rows, .RGBAf)
            .clampedToExtent().transformed(by: transform).cropped(to: rect(reach))
    }

    /// Core Image counts from the bottom.
    private func rect(_ part: Window) -> CGRect {
        let y = Double(source.height) - part.bottom
        return CGRect(x: part.left, y: y, width: part.width, height: part.height)
    }
}

private func unmanaged<T>(
    _ values: [T], _ width: Int, _ height: Int, _ format: CIFormat
) -> CIImage {
    let data = values.withUnsafeBytes { Data($0) }
    return CIImage(
        bitmapData: data, bytesPerRow: data.count / height,
        size: CGSize(width: width, height: height), format: format, colorSpace: nil)
}
