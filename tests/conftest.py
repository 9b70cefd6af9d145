from pathlib import Path

import pytest

from relight.stage.assets import environments, open_library
from relight.stage.capture import capture_person
from relight.stage.dataset import Dataset, Settings


@pytest.fixture(scope="session")
def library():
    """From packages alone."""
    return open_library(None)


@pytest.fixture(scope="session")
def dataset(tmp_path_factory, library):
    """One validation person and three to train on."""
    settings = Settings(seed=0, size=128, lights=6, assets=library.fingerprint)
    dataset = Dataset.open_or_create(
        tmp_path_factory.mktemp("data"), settings, environments(library)
    )
    for person in (1, 2, 3, 20):
        capture_person(person, library, settings).save(dataset.path(person))
    return dataset


@pytest.fixture(scope="session")
def shared_assets():
    folder = Path(__file__).resolve().parents[2] / "shared" / "assets"
    if not folder.is_dir():
        pytest.skip("needs the light stage's assets, which are not part of the project")
    return folder
