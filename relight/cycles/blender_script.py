"""Renders one scene file with Cycles: `python blender_script.py SCENE.npz OUT.npy`.

It runs in Blender's own Python, whose NumPy is older than ours, so it imports nothing of relight.
The scene is in metres, in the light stage's axes, with the face's centre at the origin.
"""

import math
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np


def _add(name: str, data: Any) -> Any:
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def _set_up(scene: Any) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    render, cycles = bpy.context.scene.render, bpy.context.scene.cycles
    render.engine = "CYCLES"
    render.resolution_x = render.resolution_y = int(scene["size"])
    render.film_transparent = render.use_persistent_data = True
    render.image_settings.file_format = "OPEN_EXR"
    cycles.samples, cycles.max_bounces, cycles.filter_width = int(scene["samples"]), 4, 1.2
    cycles.use_denoising, cycles.denoising_prefilter = True, "FAST"
    cycles.denoising_quality = "BALANCED"
    camera = bpy.context.scene.camera = _add("camera", bpy.data.cameras.new("camera"))
    camera.location.z = float(scene["camera_distance"])
    camera.data.angle = 2 * math.atan(float(scene["field"]) / 2 / camera.location.z)


def _material(scene: Any, scatters: bool) -> Any:
    material = bpy.data.materials.new("material")
    material.use_nodes = True
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    inputs = nodes["Principled BSDF"].inputs

    def texture(name: str) -> Any:
        pixels = scene[name].astype(np.float32)[::-1]
        node = nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.new(
            name, *pixels.shape[1::-1], float_buffer=True, is_data=True
        )
        node.image.pixels.foreach_set(np.dstack([pixels, np.ones_like(pixels[..., 0])]).ravel())
        return node.outputs["Color"]

    normals, gloss = nodes.new("ShaderNodeNormalMap"), nodes.new("ShaderNodeSeparateColor")
    normals.space = str(scene["normal_space"])
    link(texture("albedo"), inputs["Base Color"])
    link(texture("normal_map"), normals.inputs["Color"])
    link(normals.outputs["Normal"], inputs["Normal"])
    link(texture("gloss"), gloss.inputs["Color"])
    link(gloss.outputs["Red"], inputs["Roughness"])
    link(gloss.outputs["Green"], inputs["Specular IOR Level"])
    inputs["Subsurface Weight"].default_value = float(scatters)
    inputs["Subsurface Radius"].default_value = (1, 0.4, 0.25)
    inputs["Subsurface Scale"].default_value = 0.003
    nodes["Principled BSDF"].subsurface_method = "BURLEY"
    return material


def _add_mesh(scene: Any) -> None:
    mesh, triangles = bpy.data.meshes.new("subject"), scene["triangles"]
    mesh.from_pydata(scene["vertices"].tolist(), [], triangles.tolist())
    mesh.uv_layers.new().data.foreach_set("uv", scene["uv"][triangles].ravel())
    for scatters in (False, True):
        mesh.materials.append(_material(scene, scatters))
    mesh.polygons.foreach_set("material_index", scene["scatters"].astype(np.int32))
    mesh.shade_smooth()
    mesh.normals_split_custom_set_from_vertices(scene["normals"].tolist())
    _add("subject", mesh)


def _render(frame: Path) -> np.ndarray:
    bpy.context.scene.render.filepath = str(frame)
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(str(frame))
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels[::-1]


def main(scene_file: Path, out: Path) -> None:
    scene = np.load(scene_file)
    _set_up(scene)
    _add_mesh(scene)
    lamp, pictures = _add("lamp", bpy.data.lights.new("lamp", "POINT")), []
    for *position, radius in scene["lights"].tolist():
        distance = math.hypot(*position)
        lamp.location, lamp.data.shadow_soft_size = position, radius * distance
        lamp.data.energy = (2 * math.pi * distance) ** 2  # A white wall at the origin renders as 1.
        pictures.append(_render(out.with_suffix(".exr")))
    np.save(out, np.stack(pictures))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
