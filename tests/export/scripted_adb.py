"""Stands for `adb` and one phone, whose files are under $PHONE.

Its `benchmark_model` runs the model, and takes flags and writes files as LiteRT's source does.
"""

import os
import shlex
import shutil
import struct
import sys
from pathlib import Path

PHONE = Path(os.environ["PHONE"])
FAULT = os.environ.get("FAULT")
FLAGS = {
    *("graph", "num_threads", "num_runs", "report_peak_memory_footprint"),
    *("input_layer", "input_layer_shape", "input_layer_value_files"),
    *("output_filepath", "result_file_path", "use_xnnpack", "use_gpu"),
    *("gpu_precision_loss_allowed", "use_nnapi", "nnapi_allow_fp16", "nnapi_accelerator_name"),
}
ANSWERS = {
    "getprop ro.product.model": "Pixel 9",
    "getprop ro.soc.model": "Tensor G4",
    "getprop ro.build.version.release": "15",
    "dumpsys thermalservice": "IsStatusOverride: false\nThermal Status: 1\n",
}


def local(remote):
    return PHONE / remote.removeprefix("/data/local/tmp/")


def message(number, floats):
    body = b"".join(struct.pack("<Bf", tag << 3 | 5, value) for tag, value in floats.items())
    return bytes([number << 3 | 2, len(body)]) + body


def benchmark(arguments):
    flags = dict(argument.removeprefix("--").split("=", 1) for argument in arguments)
    assert set(flags) <= FLAGS
    if FAULT == "unplugged":
        (PHONE / "devices").write_text("")
        sys.exit("adb: device offline")
    if "use_nnapi" in flags and "nnapi_accelerator_name" not in flags:
        sys.exit(
            "INFO: STARTING!\nERROR: Failed to apply NNAPI delegate.\nERROR: Benchmarking failed."
        )

    import numpy as np
    from ai_edge_litert.interpreter import Interpreter

    model = Interpreter(str(local(flags["graph"])))
    model.allocate_tensors()
    files = dict(pair.split(":") for pair in flags["input_layer_value_files"].split(","))
    names, shapes = flags["input_layer"].split(","), flags["input_layer_shape"].split(":")
    for tensor, name, shape in zip(model.get_input_details(), names, shapes, strict=True):
        values = np.fromfile(local(files[name]), "<f4").reshape(list(map(int, shape.split(","))))
        model.set_tensor(tensor["index"], values)
    model.invoke()
    outputs = np.concatenate(
        [model.get_tensor(it["index"]).ravel() for it in model.get_output_details()]
    )
    (outputs * (0.9 if "use_gpu" in flags else 1)).tofile(local(flags["output_filepath"]))
    latency = {1: 9, 5: 2 if "use_gpu" in flags else 8, 7: 11, 8: 40, 9: 20}
    local(flags["result_file_path"]).write_bytes(message(2, latency) + message(3, {3: 64}))
    print(
        "VERBOSE: Replacing 90 out of 99 node(s) with delegate (Some) node, yielding 2 partitions"
    )


def main():
    match sys.argv[1:]:
        case ["devices"]:
            print("List of devices attached\n" + (PHONE / "devices").read_text())
        case ["-s", "ONE", "push", source, remote]:
            shutil.copy(source, local(remote))
        case ["-s", "ONE", "pull", remote, destination]:
            shutil.copy(local(remote), destination)
        case ["-s", "ONE", "shell", line]:
            shell(line)
        case other:
            sys.exit(f"adb: unexpected {other}")


def shell(line):
    match shlex.split(line):
        case ["mkdir", folder]:
            local(folder).mkdir()
        case ["rm", "-r", folder]:
            shutil.rmtree(local(folder))
        case ["chmod", "+x", path]:
            local(path).chmod(0o755)
        case [binary, *arguments] if binary.endswith("benchmark_model"):
            assert local(binary).stat().st_mode & 0o100
            benchmark(arguments)
        case _:
            print(ANSWERS[line])


if __name__ == "__main__":
    main()
