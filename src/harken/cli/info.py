"""`harken info`."""

from harken.cli.options import Json, ModelPath
from harken.cli.output import one_line, print_json


def info(model: ModelPath, json: Json = False) -> None:
    """Describe a model."""
    from harken.model import load

    facts = load(model).info()
    if json:
        print_json(facts)
        return
    width = max(map(len, facts))
    for name, value in facts.items():
        text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        print(
            one_line(f"{name.replace('_', ' '):{width}}  {'none' if text in (None, '') else text}")
        )
