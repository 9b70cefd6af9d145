"""The paper's Blender Cycles rig: a second renderer, for test pairs."""
