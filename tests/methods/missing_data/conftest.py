import pytest

import harken
from tests.methods.missing_data.voices import write_takes


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return harken.train(write_takes(tmp_path_factory.mktemp("takes")), method="missing-data")
