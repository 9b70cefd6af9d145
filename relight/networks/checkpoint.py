"""Checkpoints: safetensors files whose metadata holds the format version and the config."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save

from relight.errors import CheckpointError
from relight.networks.network import RelightNetwork
from relight.weights import checkpoint_metadata, checkpoint_path, read_config
from runtimes.atomic import write_atomically


def save_checkpoint(network: RelightNetwork, path: Path) -> None:
    """Store the weights in fp16. Batch-norm statistics stay fp32: small variances need it."""
    parameters = {name for name, _ in network.named_parameters()}
    tensors = {
        name: tensor.to("cpu", torch.float16 if name in parameters else tensor.dtype).contiguous()
        for name, tensor in network.state_dict().items()
    }
    write_atomically(path, save(tensors, checkpoint_metadata(network.config)))


def load_checkpoint(model: str | Path) -> RelightNetwork:
    """Load `full`, `mobile` or a checkpoint file, in fp32 and ready for inference."""
    path = checkpoint_path(model)
    network = RelightNetwork(read_config(path))
    try:
        network.load_state_dict(load_file(path))
    except RuntimeError as error:
        raise CheckpointError(f"the weights in {path} do not fit its config") from error
    return network.eval()
