"""`python -m export.shipped_graphs` rewrites the weightless graphs of the shipped models."""

from calibration.graph import trace
from export.onnx_graph import to_onnx
from export.programs import programs
from relight.networks.checkpoint import load_network
from relight.shipped import GRAPHS, ShippedGraphs
from relight.weights import SHIPPED
from runtimes.atomic import write_atomically


def write_shipped_graphs(model: str) -> None:
    network = load_network(model)
    size = network.config.size
    graphs, weights = {}, {}
    for program in programs(trace(network, size), size, split=True):
        proto = to_onnx(program, weightless=True)
        del proto.graph.value_info[:]
        graphs[program.name] = spec = program.spec(f"-{model}.onnx")
        weights[program.name] = [name for name, _ in program.module.named_parameters()]
        write_atomically(GRAPHS / spec.file, proto.SerializeToString())
    index = ShippedGraphs(config=network.config, graphs=graphs, weights=weights)
    write_atomically(GRAPHS / f"{model}.json", index.model_dump_json().encode())


if __name__ == "__main__":
    for name in SHIPPED:
        write_shipped_graphs(name)
