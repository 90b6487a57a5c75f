"""The studio's routes. All input but audio comes in the query, so no other body is read."""

import mimetypes
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response, WebSocket
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.websockets import WebSocketDisconnect

from harken.errors import HarkenError, naming
from harken.model import Model
from harken.studio import media
from harken.studio.live import LiveTrial
from harken.studio.privacy import OwnPageOnly
from harken.studio.workshop import State, Workshop

MAX_MESSAGE_BYTES = 1 << 20
_WAIT_SECONDS = 1.0
_KEEP = {"Cache-Control": "private, max-age=86400"}
api = APIRouter(prefix="/api")


async def _workshop(connection: HTTPConnection) -> Workshop:
    workshop: Workshop = connection.app.state.workshop
    return workshop


Shop = Annotated[Workshop, Depends(_workshop)]


def create_app(folder: Path, *, encoder: str | None = None) -> FastAPI:
    """The studio for a project folder, which is made if it is not there."""
    # FastAPI's own documentation pages load scripts from the network.
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None)
    app.state.workshop = Workshop(folder, encoder=encoder)
    app.state.workshop.state()
    app.add_middleware(OwnPageOnly)
    app.add_exception_handler(HarkenError, _explain)
    app.add_exception_handler(ClientDisconnect, _explain)
    app.include_router(api)
    # Windows may have .js registered as plain text, which browsers refuse as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    return app


def create_server(app: FastAPI) -> uvicorn.Server:
    """A quiet server for the app. Give `run` a listening socket."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            proxy_headers=False,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=3,
        )
    )


def _explain(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, 400)


@api.get("/state")
def state(shop: Shop, wait: bool = False) -> State:
    """The project and its model. With wait, the answer is held a while if it is training."""
    if wait:
        shop.trainer.wait(_WAIT_SECONDS)
    return shop.state()


@api.post("/retry")
def retry(shop: Shop) -> State:
    """Train again."""
    shop.trainer.retry()
    return shop.state()


@api.post("/undo")
def undo(shop: Shop) -> State:
    """Reverse the last change."""
    with shop.project() as project:
        change = project.undo()
    return {**shop.state(), "message": f"Undone: {change.message}"}


@api.post("/commands")
def add_command(shop: Shop, label: str) -> State:
    """Name a new command."""
    return shop.change(lambda project: project.add_command(label))


@api.patch("/commands")
def rename_command(shop: Shop, key: str, label: str) -> State:
    """Rename a command."""
    return shop.change(lambda project: project.rename_command(key, label))


@api.delete("/commands")
def delete_command(shop: Shop, key: str) -> State:
    """Delete a command."""
    return shop.change(lambda project: project.delete_command(key))


@api.post("/takes")
async def add_takes(
    shop: Shop, request: Request, to: str, cut: media.Cut = "pauses", name: str = "the recording"
) -> State:
    """Cut the audio file in the body into takes. They are on disk before this answers."""
    with naming(Path(name)), tempfile.TemporaryDirectory() as folder:
        upload = Path(folder) / "upload"
        await _receive(request, upload, name)
        takes, rate = await run_in_threadpool(media.takes_in, upload, name, cut)
    return await run_in_threadpool(shop.change, lambda project: project.add_takes(to, takes, rate))


async def _receive(request: Request, path: Path, name: str) -> None:
    limit = media.MAX_UPLOAD_BYTES
    too_large = HTTPException(413, f"{name}: is over the limit of {limit >> 20} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    with path.open("wb") as file:
        async for piece in request.stream():
            if file.tell() + len(piece) > limit:
                raise too_large
            file.write(piece)


@api.patch("/takes")
def move_take(shop: Shop, key: str, to: str) -> State:
    """Move a take to another command."""
    return shop.change(lambda project: project.move_take(key, to))


@api.delete("/takes")
def delete_take(shop: Shop, key: str) -> State:
    """Delete a take."""
    return shop.change(lambda project: project.delete_take(key))


@api.get("/take.wav")
def sound(shop: Shop, key: str) -> Response:
    """A take's sound."""
    with shop.project() as project:
        take = project.take(key)
    return Response(media.playable(take), media_type="audio/wav")


@api.get("/take.png")
def picture(shop: Shop, key: str) -> Response:
    """A take's spectrogram. The page adds the take's stamp to the address, so it can be kept."""
    with shop.project() as project:
        take = project.take(key)
    return Response(media.spectrogram(take), media_type="image/png", headers=_KEEP)


@api.get("/commands.harken")
def model_file(shop: Shop) -> Response:
    """The model."""
    return Response(shop.download(Model.save), media_type="application/octet-stream")


@api.get("/commands.onnx")
def onnx_file(shop: Shop) -> Response:
    """The model's ONNX export."""
    return Response(shop.download(Model.export), media_type="application/octet-stream")


@api.websocket("/live")
async def live(shop: Shop, socket: WebSocket, rate: int) -> None:
    """Bytes in are 16-bit audio, and text in is a sensitivity. Each message out is a word."""
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _try_live(shop, socket, LiveTrial(rate))
        except (HarkenError, ValueError) as error:
            await socket.close(1003, ascii(str(error))[1:-1][:120])


async def _try_live(shop: Workshop, socket: WebSocket, trial: LiveTrial) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (audio := message.get("bytes")) is None:
            trial.sensitivity = float(message["text"])
            continue
        for word in await run_in_threadpool(trial.feed, audio, shop.trainer.latest.model):
            await socket.send_json(asdict(word))
