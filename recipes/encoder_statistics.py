"""Make the statistics that ship with each encoder.

    python -m recipes.encoder_statistics --data CORPORA --work SCRATCH tiny base small

It needs `pocketsphinx`, and takes about 20 minutes on one core.
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from harken.methods.fewshot.convert import encoder_graph
from harken.methods.fewshot.encoder import shared_encoder
from harken.methods.fewshot.sizes import SIZES
from harken.methods.fewshot.weights import hub_weights
from harken.results import no_progress
from recipes.alignments import alignments
from recipes.background import learn_background
from recipes.confidence import learn_rule
from recipes.examples import Spoiler


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sizes", nargs="+", choices=SIZES)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    data, aligned = arguments.data, alignments(arguments.data, arguments.work)
    for size in (SIZES[name] for name in arguments.sizes):
        weights = hub_weights(size.name, size.layers, no_progress)
        statistics = learn_background(
            size, weights, aligned, Spoiler(data, aligned, np.random.default_rng(0))
        )
        encoder = shared_encoder(np.frombuffer(encoder_graph(size, weights, statistics), np.uint8))
        # The other half of the noise and rooms, so that the rule meets some that the rest has not.
        statistics["rule"] = learn_rule(
            encoder, aligned, Spoiler(data, aligned, np.random.default_rng(1), half=0)
        )
        size.statistics_file.write_bytes(
            save({name: np.ascontiguousarray(a) for name, a in statistics.items()})
        )


if __name__ == "__main__":
    main()
