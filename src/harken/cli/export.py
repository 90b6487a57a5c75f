"""`harken export`."""

from pathlib import Path
from typing import Annotated

import typer

from harken.cli.options import Json, ModelPath
from harken.cli.output import one_line, print_json


def export(
    model: ModelPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")],
    json: Json = False,
) -> None:
    """Write a model as one ONNX file, from audio to probabilities."""
    from harken.files import check_writable
    from harken.model import load

    loaded = load(model)
    check_writable(output, inputs=[model])
    loaded.export(output)
    if json:
        print_json(
            {"file": str(output), "labels": loaded.labels, "sample_rate": loaded.sample_rate}
        )
    else:
        print(one_line(f"Wrote {output}. It takes float32 audio at {loaded.sample_rate} Hz."))
