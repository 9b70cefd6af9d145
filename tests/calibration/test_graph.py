import pytest
import torch

from calibration.graph import extract, trace
from relight.networks.config import NetworkConfig
from relight.networks.network import Encoding, RelightNetwork


def random_network(**config):
    """With batch norms and temperatures that differ, so that folding has work to do."""
    torch.manual_seed(0)
    network = RelightNetwork(NetworkConfig(size=64, **config)).eval().requires_grad_(False)
    for name, tensor in network.state_dict().items():
        if name.endswith((".1.weight", "running_var", "temperature")):
            tensor.uniform_(0.5, 1.5)
        elif name.endswith((".1.bias", "running_mean")):
            tensor.normal_(0, 0.1)
    return network


@pytest.mark.parametrize(
    ("config", "size"),
    [
        ({"architecture": "full"}, 64),
        ({"architecture": "full"}, 224),
        ({"architecture": "mobile"}, 96),
        ({"architecture": "mobile", "head": "rgb"}, 64),
    ],
)
def test_the_tuned_form_is_the_same_function(config, size):
    network = random_network(**config)
    image, light = torch.rand(1, 3, size, size), torch.tensor([[0.3, 0.8, -0.2, 1.5]])
    tuned = trace(network, size)(image, light)
    plain = network.encode(image)._asdict() | network(image, light)._asdict()
    torch.testing.assert_close(tuned, plain, rtol=1e-3, atol=1e-4)


def test_the_two_halves_make_the_whole_and_share_no_weight():
    graph = trace(random_network(architecture="mobile"), 64)
    image, light = torch.rand(1, 3, 64, 64), torch.tensor([[0.3, 0.8, -0.2, 1.5]])
    encode = extract(graph, ["image"], Encoding._fields)
    shade = extract(graph, [*Encoding._fields, "light"], ["gain"])
    assert torch.equal(shade(*encode(image), light)[0], graph(image, light)["gain"])
    assert not encode.state_dict().keys() & shade.state_dict().keys()
