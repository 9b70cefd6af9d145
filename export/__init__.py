"""Export to each target, then lint, check and time what was written."""

import os

# Converters import ONNX Runtime on their own, and it reads this switch as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
