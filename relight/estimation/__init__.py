"""Estimates the light in a portrait, and turns environments into lights. Needs no torch."""
