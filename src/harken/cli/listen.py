"""`harken listen`."""

import io
import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

import typer

from harken.cli.options import GrammarPath, ModelPath, Reject, Sensitivity
from harken.cli.output import complain, one_line, print_json, result_record


class Encoding(StrEnum):
    """Sample formats, named as in FFmpeg."""

    u8 = "u8"
    s16le = "s16le"
    s24le = "s24le"
    s32le = "s32le"
    f32le = "f32le"


_WIDTHS = {"u8": 1, "s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4}


def _list_devices(wanted: bool) -> None:
    if wanted:
        from harken.audio.microphone import microphones

        for device in microphones():
            mark = ", default" if device.is_default else ""
            print(f"{device.index:3}  {one_line(device.name)} ({device.rate} Hz{mark})")
        raise typer.Exit


def listen(
    model: ModelPath,
    grammar: GrammarPath = None,
    sensitivity: Sensitivity = 0.5,
    reject: Reject = True,
    device: Annotated[str | None, typer.Option(help="A microphone's number or name.")] = None,
    list_devices: Annotated[
        bool,
        typer.Option(
            "--list-devices", callback=_list_devices, is_eager=True, help="List the microphones."
        ),
    ] = False,
    meter: Annotated[bool, typer.Option(help="Show the level, on a terminal.")] = True,
    stdin: Annotated[
        bool, typer.Option("--stdin", help="Read raw PCM. The default when input is piped.")
    ] = False,
    rate: Annotated[int, typer.Option(help="The rate of raw PCM, in Hz.")] = 16_000,
    channels: Annotated[int, typer.Option(help="The channels of raw PCM.")] = 1,
    encoding: Annotated[Encoding, typer.Option(help="The samples of raw PCM.")] = Encoding.s16le,
    save_audio: Annotated[
        Path | None, typer.Option(help="A folder for the audio around each detection.")
    ] = None,
    actions: Annotated[
        Path | None, typer.Option(help="A TOML file that maps labels to programs.")
    ] = None,
) -> None:
    """Listen to a microphone or to raw PCM, and print a line of JSON for each result."""
    from harken.errors import HarkenError
    from harken.listening import sources
    from harken.listening.actions import Actions, read_actions, triggers
    from harken.listening.control import Controller
    from harken.listening.meter import metered
    from harken.listening.pcm import PcmFormat
    from harken.listening.saving import make_folder
    from harken.listening.session import listen_to
    from harken.model import load

    if stdin and device:
        raise HarkenError("give --stdin or --device, not both")
    pcm = PcmFormat(rate, _WIDTHS[encoding], channels, is_float=encoding is Encoding.f32le)
    loaded = load(model)
    rules = None if grammar is None else loaded.grammar(grammar)
    chosen = read_actions(actions, triggers(loaded.labels, rules)) if actions else Actions({})
    if save_audio:
        make_folder(save_audio)
    if stdin or (device is None and sources.is_piped(0)):
        source = sources.pipe_source(cast(io.BufferedReader, sys.stdin.buffer), pcm, warn=complain)
    else:
        source = sources.microphone_source(device, warn=complain)
    stream = loaded.stream(source.rate, grammar=rules, reject=reject, sensitivity=sensitivity)
    controller = Controller(chosen, warn=complain)
    if sys.stderr.isatty():
        complain(f"listening to {source.name} at {source.rate} Hz; Ctrl-C stops")
    with metered(source) if meter and sys.stderr.isatty() else nullcontext(source) as source:
        for heard in listen_to(source, stream, controller, save_to=save_audio, warn=complain):
            saved = {"audio": str(heard.audio)} if heard.audio else {}
            print_json(result_record(heard.result) | saved)
