"""ONNX bundles on the CPU through OpenVINO, which can use the processor's 16-bit arithmetic."""

import sys

from runtimes.bundle import Bundle
from runtimes.extras import needs_extra
from runtimes.manifest import GraphSpec
from runtimes.runner import Runner, RunOptions, Tensors

_CONVERTER = "openvino.tools.ovc"
_PRECISION = "INFERENCE_PRECISION_HINT"

# We handle faces, and importing OpenVINO's converter sends telemetry. It has no switch for that,
# but goes on without the converter if the import fails.
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
try:
    with needs_extra("openvino"):
        import openvino
finally:
    if sys.modules[_CONVERTER] is None:
        del sys.modules[_CONVERTER]


class OpenVinoRunner(Runner):
    def __init__(self, bundle: Bundle, spec: GraphSpec, options: RunOptions) -> None:
        super().__init__(spec)
        settings: dict[str, int | str] = {"INFERENCE_NUM_THREADS": options.threads or 0}
        if bundle.manifest.precision != "fp16":
            settings[_PRECISION] = "f32"  # Its default is bf16, whatever the file's type.
        model = openvino.Core().compile_model(bundle.folder / spec.file, "CPU", settings)
        self._request = model.create_infer_request()
        self.backend = f"OpenVINO CPU {model.get_property(_PRECISION).get_type_name()}"

    def _run(self, feed: Tensors) -> Tensors:
        outputs = self._request.infer(feed, share_inputs=True)
        return {spec.name: outputs[spec.name] for spec in self.spec.outputs}
