"""Calibration sets, ranges and layer sensitivity for int8."""
