"""`harken serve`."""

import logging
import signal
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from harken.cli.options import Sensitivity
from harken.cli.output import complain
from harken.errors import HarkenError


def serve(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A model for each role not filled.")
    ] = None,
    wake: Annotated[
        list[Path] | None, typer.Option(help="A model whose labels are wake words. Repeatable.")
    ] = None,
    commands: Annotated[Path | None, typer.Option(help="A model for speech to text.")] = None,
    grammar: Annotated[Path | None, typer.Option(help="A JSGF file for the commands.")] = None,
    uri: Annotated[
        str, typer.Option(help="Where to listen. tcp://0.0.0.0:10400 lets other machines in.")
    ] = "tcp://127.0.0.1:10400",
    sensitivity: Sensitivity = 0.5,
    reject: Annotated[bool, typer.Option(help="Leave other talk out of transcripts.")] = True,
    language: Annotated[
        str | None, typer.Option(help="The language to announce, in place of the models' own.")
    ] = None,
    save_audio: Annotated[
        Path | None, typer.Option(help="A folder for all audio that clients send.")
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Log each wake word and transcript.")
    ] = False,
) -> None:
    """Serve wake words and speech to text to Home Assistant, over the Wyoming protocol."""
    if not (model or wake or commands):
        raise HarkenError("give a MODEL, or --wake and --commands")
    if model and wake and commands:
        raise HarkenError(f"{model}: has no role left, since --wake and --commands are both given")
    if grammar and not (commands or model):
        raise HarkenError(f"{grammar}: a grammar is for speech to text; add --commands")

    from harken.listening.saving import make_folder
    from harken.model import load
    from harken.serve.server import Server
    from harken.serve.services import DEFAULT_LANGUAGE, Services

    load_once = cache(load)
    commands = commands or model
    transcriber = load_once(commands) if commands else None
    services = Services(
        wake=[load_once(path) for path in wake or ([model] if model else [])],
        commands=transcriber,
        grammar=transcriber.grammar(grammar) if transcriber and grammar else None,
        reject=reject,
        sensitivity=sensitivity,
        language=language,
        save_to=save_audio,
    )
    if save_audio:
        make_folder(save_audio)
    services.warm_up()
    server = Server(services, uri)
    logging.basicConfig(format="harken: %(message)s")
    logging.getLogger("harken").setLevel(logging.INFO if verbose else logging.WARNING)
    signal.signal(signal.SIGTERM, lambda *_: server.stop())
    if transcriber and not (language or transcriber.language):
        complain(f"{commands}: is offered as {DEFAULT_LANGUAGE!r}; for another, use --language")
    complain(f"serving on {server.uri}")
    server.run()
