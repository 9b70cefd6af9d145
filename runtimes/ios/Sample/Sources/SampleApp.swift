import PhotosUI
import Relight
import SwiftUI

@main
struct SampleApp: App {
    var body: some Scene {
        WindowGroup { StudioView() }
    }
}

@MainActor
struct StudioView: View {
    @StateObject private var studio = Studio()
    @State private var choice: PhotosPickerItem?
    @State private var lamp = CGPoint(x: 0.5, y: 0.5)

    var body: some View {
        VStack {
            GeometryReader { stage in picture(in: stage.size) }
            Text(studio.status).font(.footnote)
            HStack {
                PhotosPicker("Photo", selection: $choice, matching: .images)
                Button("Camera") { studio.showCamera() }
                Button("Self-test") { studio.selfTest() }
                if !studio.reports.isEmpty { ShareLink("Reports", items: studio.reports) }
            }
            .buttonStyle(.bordered)
        }
        .onChange(of: choice) { if let choice { studio.show(choice) } }
    }

    private func picture(in size: CGSize) -> some View {
        ZStack {
            Color.black
            if let image = studio.image {
                Image(decorative: image, scale: 1).resizable().scaledToFit()
            }
            Circle().fill(.yellow).frame(width: 32, height: 32)
                .position(x: lamp.x * size.width, y: lamp.y * size.height)
        }
        .gesture(
            DragGesture(minimumDistance: 0).onChanged { drag in
                lamp.x = min(max(drag.location.x / size.width, 0), 1)
                lamp.y = min(max(drag.location.y / size.height, 0), 1)
                let (across, down) = (Double(lamp.x) - 0.5, Double(lamp.y) - 0.5)
                studio.lighting = Lighting(Light(azimuth: 200 * across, elevation: -120 * down))
            })
    }
}
