"""`harken studio`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harken.cli.options import Encoder
from harken.cli.output import complain


def studio(
    folder: Annotated[
        Path, typer.Argument(metavar="[FOLDER]", help="The project, with a subfolder a command.")
    ] = Path("recordings"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    encoder: Encoder = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Record, train and try a model in the browser."""
    import threading
    import webbrowser

    from harken.listening.ports import listen_on
    from harken.studio.app import create_app, create_server

    with listen_on("127.0.0.1", port) as socket:
        server = create_server(create_app(folder, encoder=encoder))
        address = f"http://127.0.0.1:{socket.getsockname()[1]}/"
        complain(f"the studio for {folder} is at {address} (Ctrl-C stops it)")
        if browser and sys.stderr.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([socket])
