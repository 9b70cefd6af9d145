import Foundation

extension Comparable {
    func clamped(_ low: Self, _ high: Self) -> Self { min(max(self, low), high) }
}

func squared(_ value: Float) -> Float { value * value }

/// 0 at `start` and 1 at `stop`, flat beyond both, with no corners (smoothstep).
func ramp(_ value: Float, _ start: Float, _ stop: Float) -> Float {
    let t = ((value - start) / (stop - start)).clamped(0, 1)
    return (3 - 2 * t) * t * t
}

/// Along the line between two points, and flat beyond them.
func interpolate(_ x: Double, _ from: (Double, Double), _ to: (Double, Double)) -> Double {
    let t = ((x - from.0) / (to.0 - from.0)).clamped(0, 1)
    return from.1 + t * (to.1 - from.1)
}

func percentile(_ values: [Double], _ percent: Double) -> Double {
    let sorted = values.sorted()
    let rank = percent / 100 * Double(sorted.count - 1)
    let below = Int(rank)
    let above = min(below + 1, sorted.count - 1)
    return sorted[below] + (rank - Double(below)) * (sorted[above] - sorted[below])
}

/// The share of the way to its target that a smoothed value goes in `seconds`.
func approach(_ seconds: Double, settlingIn time: Double) -> Double { 1 - exp(-seconds / time) }
