import XCTest

@testable import RelightCore

final class ModelCacheTests: XCTestCase {
    private let root = FileManager.default.temporaryDirectory
        .appendingPathComponent(UUID().uuidString)
    private var compilations = 0
    private lazy var cache = ModelCache(folder: root.appendingPathComponent("cache")) {
        [unowned self] source in
        compilations += 1
        let compiled = root.appendingPathComponent("compiled")
        try Data(source.lastPathComponent.utf8).write(to: compiled)
        return compiled
    }

    override func tearDownWithError() throws { try FileManager.default.removeItem(at: root) }

    /// A model runs if it holds its own key.
    private func launch(_ key: String, source: String? = nil) async throws {
        try await cache.holding([key: root.appendingPathComponent(source ?? key)]) {
            guard try Data(contentsOf: cache.url(of: key)) == Data(key.utf8) else {
                throw RelightError.backend("damaged")
            }
        }
    }

    func testOnlyTheFirstLaunchCompiles() async throws {
        for _ in 1...3 { try await launch("model") }
        XCTAssertEqual(compilations, 1)
    }

    func testNewWeightsReplaceTheOld() async throws {
        try await launch("old")
        try await launch("new")
        let folder = cache.url(of: "new").deletingLastPathComponent().path
        let kept = try FileManager.default.contentsOfDirectory(atPath: folder)
        XCTAssertEqual(kept, ["new.mlmodelc"])
    }

    func testADamagedModelIsCompiledAgain() async throws {
        try await launch("model")
        try Data().write(to: cache.url(of: "model"))
        try await launch("model")
        XCTAssertEqual(compilations, 2)
    }

    func testAModelThatNeverRunsIsCompiledOnceALaunch() async {
        for launches in 1...2 {
            let ran: Void? = try? await launch("model", source: "broken")
            XCTAssertNil(ran)
            XCTAssertEqual(compilations, launches)
        }
    }
}
