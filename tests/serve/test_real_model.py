"""A trained model behind the real commands, on synthetic speech that it has not heard."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.wake import Detect

import harken
import harken.cli
from harken.audio.read import read_audio
from tests.tones import pcm

DATA = Path(harken.cli.__file__).parent / "demo_recordings" / "commands"
HARKEN = [sys.executable, "-c", "from harken.cli.main import main; main()"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "commands.harken"
    harken.train(DATA, encoder="tiny", language="en").save(path)
    return path


def spoken(label):
    return pcm(np.pad(read_audio(DATA / "test" / label / "synthetic-1.opus", 16_000), 16_000))


async def first_answer(uri, request, audio, *, stop):
    async with AsyncClient.from_uri(uri) as client:
        chunks = [AudioChunk(16_000, 2, 1, audio[i : i + 320]) for i in range(0, len(audio), 320)]
        for message in [request, AudioStart(16_000, 2, 1), *chunks, *[AudioStop()] * stop]:
            await client.write_event(message.event())
        return (await asyncio.wait_for(client.read_event(), 60)).data


def test_wyomings_client_gets_a_detection_and_a_transcript(model):
    command = [*HARKEN, "serve", model, "--uri", "tcp://127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            uri = server.stderr.readline().split()[-1]
            woken = asyncio.run(first_answer(uri, Detect(), spoken("play music"), stop=False))
            said = asyncio.run(first_answer(uri, Transcribe(), spoken("open the door"), stop=True))
        finally:
            server.terminate()
    assert (woken["name"], said["text"]) == ("play music", "open the door")


def test_listen_prints_each_command(model):
    audio = spoken("play music") + spoken("open the door")
    done = subprocess.run([*HARKEN, "listen", model], input=audio, capture_output=True, check=True)
    texts = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    assert texts == ["play music", "open the door"]
