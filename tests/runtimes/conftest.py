import numpy as np
import onnx
import pytest

from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec, Manifest, TensorSpec
from runtimes.replay import write_reference

SHAPE = (1, 3, 2, 4)
NEGATE = """
<ir_version: 9, opset_import: ["" : 19]>
negate (float[1,3,2,4] x) => (float[1,3,2,4] y) { y = Neg(x) }
"""


@pytest.fixture
def values():
    return np.random.default_rng(0).random(SHAPE, np.float32)


@pytest.fixture
def make_bundle(tmp_path, values):
    """A bundle whose one graph negates its input."""

    def make(file="negate.onnx", **fields):
        folder = tmp_path / "a bundle"
        folder.mkdir()
        onnx.save(onnx.parser.parse_model(NEGATE), folder / "negate.onnx")
        x, y = (TensorSpec(name=name, shape=SHAPE, layout="NCHW") for name in "xy")
        manifest = Manifest(
            **{"target": "onnx", "replay_psnr": {"y": 80}, **fields},
            model="negate",
            precision="fp32",
            size=4,
            graphs={"negate": GraphSpec(file=file, inputs=(x,), outputs=(y,))},
            checkpoint_sha256="0",
            references=("noise",),
        )
        write_reference(Bundle(folder, manifest), "noise", {"x": values, "y": -values})
        return Bundle.seal(folder, manifest)

    return make


@pytest.fixture
def bundle(make_bundle):
    return make_bundle()
