"""Each target's known traps, looked for in the saved file."""
