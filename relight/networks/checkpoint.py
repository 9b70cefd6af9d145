"""Checkpoints: safetensors files whose metadata holds the format version and the config."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save

from relight.errors import CheckpointError
from relight.networks.config import NetworkConfig
from relight.networks.estimator import EstimatorNetwork
from relight.networks.network import RelightNetwork
from relight.weights import checkpoint_metadata, checkpoint_path, read_config
from runtimes.atomic import write_atomically

AnyNetwork = RelightNetwork | EstimatorNetwork


def build_network(config: NetworkConfig) -> AnyNetwork:
    return (EstimatorNetwork if config.architecture == "estimator" else RelightNetwork)(config)


def save_checkpoint(network: AnyNetwork, path: Path) -> None:
    """Store the weights in fp16. Batch-norm statistics stay fp32: small variances need it."""
    parameters = {name for name, _ in network.named_parameters()}
    tensors = {
        name: tensor.to("cpu", torch.float16 if name in parameters else tensor.dtype).contiguous()
        for name, tensor in network.state_dict().items()
    }
    write_atomically(path, save(tensors, checkpoint_metadata(network.config)))


def load_network(model: str | Path) -> AnyNetwork:
    """Load a shipped model or a checkpoint file, in fp32 and ready for inference."""
    path = checkpoint_path(model)
    network = build_network(read_config(path))
    try:
        network.load_state_dict(load_file(path))
    except RuntimeError as error:
        raise CheckpointError(f"the weights in {path} do not fit its config") from error
    return network.eval()


def load_checkpoint(model: str | Path) -> RelightNetwork:
    """`load_network`, where the network must relight."""
    if not isinstance(network := load_network(model), RelightNetwork):
        raise CheckpointError(f"{model} estimates light, and does not relight")
    return network
