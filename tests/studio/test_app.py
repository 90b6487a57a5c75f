import re
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

import harken.studio
from harken import HarkenError, TrainingReport
from harken.audio.write import wav_bytes, write_wav
from harken.data.folders import read_label_folders
from harken.results import TakeProblem
from harken.studio import media, project, trainer
from harken.studio.app import create_app
from tests.tones import RATE, pcm, say, tone_model

ORIGIN = "http://127.0.0.1:8765"
LIVE = "ws://127.0.0.1:8765/api/live?rate=16000"
TAKE = wav_bytes(say("on"), RATE)


def train_tones(folder, **options):
    """Finds every first take odd, and knows whichever of on and off has takes."""
    clips = read_label_folders(folder)
    model = tone_model(*({clip.label for clip in clips} & {"on", "off"}))
    problems = [TakeProblem(str(c.path), "odd", f"{c.path} is odd") for c in clips[:1]]
    model.report = replace(TrainingReport(), problems=tuple(problems))
    return model


@pytest.fixture
def root(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def client(root, monkeypatch):
    monkeypatch.setattr(trainer, "train", train_tones)
    with TestClient(create_app(root), base_url=ORIGIN) as client:
        yield client


def call(client, method, path, content=None, **query):
    response = client.request(method, f"/api/{path}", params=query, content=content)
    assert response.status_code == 200, response.text
    return response.json()


def settled(client):
    while (state := call(client, "GET", "state", wait=True))["training"]:
        pass
    return state


def teach(client, label, audio=TAKE):
    commands = call(client, "POST", "commands", label=label)["commands"]
    key = next(command["key"] for command in commands if command["label"] == label)
    commands = call(client, "POST", "takes", audio, to=key)["commands"]
    return next(command for command in commands if command["key"] == key)


def contents(root):
    paths = (path for path in root.rglob("*") if ".bin" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    "label",
    ["../x", "..", "CON", "<b>", "a/b", "a\\b", "%41", "قف", "train", "_background_", "😀" * 60],
)
def test_a_label_is_text_and_train_reads_it_back(client, root, label):
    [take] = teach(client, label)["takes"]
    [clip] = read_label_folders(root)
    assert (clip.label, clip.path.parent.parent) == (label, root)
    assert list(root.parent.iterdir()) == [root]
    assert (
        client.get("/api/take.wav", params={"key": take["key"]}).content == clip.path.read_bytes()
    )
    assert client.get("/api/take.png", params={"key": take["key"]}).content[1:4] == b"PNG"


@pytest.mark.parametrize("label", [" ", "x" * 61, "a\0b", "ON "])
def test_names_that_cannot_be(client, label):
    teach(client, "on")
    assert client.post("/api/commands", params={"label": label}).status_code == 400


@pytest.mark.parametrize("key", ["../secret.wav", "on/../../secret.wav", "..", "", ".bin"])
def test_keys_are_not_paths(client, root, key):
    teach(client, "on")
    write_wav(root.parent / "secret.wav", say("on"), RATE)
    before = contents(root.parent)
    for method, path in [("GET", "take.wav"), ("DELETE", "takes"), ("DELETE", "commands")]:
        assert client.request(method, f"/api/{path}", params={"key": key}).status_code == 400
    assert client.post("/api/takes", params={"to": key}, content=TAKE).status_code == 400
    assert contents(root.parent) == before


def test_every_change_can_be_undone(client, root):
    for label in ("on", "off"):
        write_wav(root / label / "1.wav", say(label), RATE)
    history = []
    for method, path, body, query in [
        ("POST", "commands", None, {"label": "new"}),
        ("POST", "takes", wav_bytes(say("on", "on", pause=2), RATE), {"to": "new"}),
        ("PATCH", "takes", None, {"key": "on/1.wav", "to": "off"}),
        ("DELETE", "takes", None, {"key": "off/1.wav"}),
        ("PATCH", "commands", None, {"key": "off", "label": "Off"}),
        ("DELETE", "commands", None, {"key": "on"}),
    ]:
        history.append(contents(root))
        call(client, method, path, body, **query)
    assert [clip.label for clip in read_label_folders(root)] == ["Off", "new", "new"]
    for earlier in reversed(history):
        state = call(client, "POST", "undo")
        assert contents(root) == earlier
    assert state["undo"] is None
    assert client.post("/api/undo").status_code == 400


def test_undo_overwrites_nothing(client, root):
    write_wav(root / "on/1.wav", say("on"), RATE)
    call(client, "DELETE", "takes", key="on/1.wav")
    (root / "on/1.wav").write_bytes(b"newer")
    assert "in the way" in client.post("/api/undo").json()["detail"]
    assert (root / "on/1.wav").read_bytes() == b"newer"


def test_a_disk_that_fills_keeps_the_takes_before(client, root, monkeypatch):
    def write_one(path, *audio):
        if read_label_folders(root):
            raise HarkenError("no space left")
        write_wav(path, *audio)

    monkeypatch.setattr(project, "write_wav", write_one)
    call(client, "POST", "commands", label="on")
    two = wav_bytes(say("on", "on", pause=2), RATE)
    assert client.post("/api/takes?to=on", content=two).json() == {"detail": "no space left"}
    assert "1 take" in settled(client)["undo"]


def test_bad_and_large_uploads_are_named(client, root, monkeypatch):
    def refusal(content):
        response = client.post("/api/takes?to=_background_&name=my.wav", content=content)
        return response.status_code, response.json()["detail"]

    assert refusal(b"words") == (400, "my.wav: is not audio, or is damaged or cut short")
    monkeypatch.setattr(media, "MAX_UPLOAD_SECONDS", 1)
    assert "my.wav: is over the limit" in refusal(TAKE)[1]
    monkeypatch.setattr(media, "MAX_UPLOAD_BYTES", 1000)
    assert refusal(TAKE)[0] == refusal(iter([TAKE]))[0] == 413
    assert not contents(root)


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
        {"host": "other.test:8765", "origin": "http://other.test:8765"},
        {"host": "localhost.other.test"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_are_refused(client, root, headers):
    assert client.get("/api/state", headers=headers).status_code == 403
    assert client.post("/api/commands?label=x", headers=headers).status_code == 403
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(LIVE, headers=headers):
        pass
    assert not contents(root)


def test_the_page_needs_no_network(client):
    page = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"})
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert client.get("/docs").status_code == 404
    for file in (Path(harken.studio.__file__).parent / "page").iterdir():
        text = file.read_text(encoding="utf-8")
        assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)|innerHTML", text), file


def test_problems_land_on_their_takes(client):
    teach(client, "on", wav_bytes(say("on", "on", pause=2), RATE))
    first, second = settled(client)["commands"][0]["takes"]
    assert ([problem["kind"] for problem in first["problems"]], second["problems"]) == (["odd"], [])


def test_the_take_that_stops_training_is_flagged(client, monkeypatch):
    def refuse(folder, **options):
        raise HarkenError(f"{read_label_folders(folder)[0].path}: is silent")

    monkeypatch.setattr(trainer, "train", refuse)
    teach(client, "on")
    [take] = settled(client)["commands"][0]["takes"]
    assert take["problems"] == [{"kind": "unusable", "message": "is silent"}]


def test_a_change_during_training_is_trained_too(client, monkeypatch):
    go, models = threading.Event(), []

    def slowly(folder, **options):
        models.append(train_tones(folder))
        go.wait()
        return models[-1]

    monkeypatch.setattr(trainer, "train", slowly)
    teach(client, "on")
    teach(client, "off")
    call(client, "POST", "takes", TAKE, to="off")
    go.set()
    settled(client)
    assert [sorted(model.labels) for model in models] == [["on"], ["off", "on"]]


def test_a_failed_training_is_shown_and_can_be_tried_again(client, monkeypatch):
    def offline(folder, **options):
        raise HarkenError("the encoder could not be fetched")

    assert "no model yet" in client.get("/api/commands.harken").text
    monkeypatch.setattr(trainer, "train", offline)
    teach(client, "on")
    assert settled(client)["error"] == "the encoder could not be fetched"
    monkeypatch.setattr(trainer, "train", train_tones)
    call(client, "POST", "retry")
    assert settled(client)["ready"]


def test_live_follows_the_model_and_the_slider_on_one_clock(client):
    teach(client, "on")
    settled(client)
    with client.websocket_connect(LIVE, headers={"origin": ORIGIN}) as socket:
        socket.send_bytes(pcm(say("off", "on")))
        assert socket.receive_json()["start"] == pytest.approx(1.3)
        teach(client, "off")
        settled(client)
        for sensitivity, label in [("0.1", "on"), ("0.5", "off")]:
            socket.send_text(sensitivity)
            socket.send_bytes(pcm(say(label)))
        word = socket.receive_json()
        assert (word["text"], word["start"]) == ("off", pytest.approx(2.1 + 1.3 + 0.5))
        socket.send_text("loud")
        assert socket.receive()["code"] == 1003


def test_a_folder_with_a_table_is_refused(root):
    write_wav(root / "clips/1.wav", np.zeros(99, np.float32), RATE)
    (root / "metadata.csv").write_text("file_name,label\nclips/1.wav,on\n")
    with pytest.raises(HarkenError, match="table or splits"):
        create_app(root)
