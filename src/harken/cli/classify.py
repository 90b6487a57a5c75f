"""`harken classify`."""

from dataclasses import asdict

from harken.cli.inputs import reading
from harken.cli.options import Files, Json, ModelPath, Ray
from harken.cli.output import one_line, print_json, progress_bars
from harken.errors import HarkenError


def classify(model: ModelPath, files: Files, json: Json = False, ray: Ray = None) -> None:
    """Give each clip its best label."""
    from harken.batch import for_each
    from harken.model import load

    loaded = load(model)
    with reading(files) as inputs, progress_bars() as progress:
        for path, answer in for_each(
            lambda model, path, _: model.classify(path),
            loaded,
            inputs.paths,
            ray=ray,
            progress=progress,
        ):
            if isinstance(answer, HarkenError):
                inputs.fail(answer)
            elif json:
                print_json({"file": str(path), **asdict(answer)})
            else:
                print(f"{one_line(str(path))}\t{one_line(answer.label)}\t{answer.confidence:.3f}")
