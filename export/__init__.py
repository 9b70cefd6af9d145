"""Export to each target, with parity checks and benchmarks."""
