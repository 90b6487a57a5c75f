import asyncio
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.event import Event, read_event, write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.wake import Detect

from harken import HarkenError
from harken.audio.read import read_native
from harken.data.layouts import read_data
from harken.listening import saving
from harken.serve import limits, request
from harken.serve.server import Server
from harken.serve.services import Services
from tests.tones import COMMAND, harken_command, pcm, say, tone_model

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
WAKE = [tone_model("wake up", language="lt"), tone_model("sleep")]
COMMANDS = tone_model("on", "off", language="pt-BR")


@contextmanager
def serving(**options):
    services = Services(**{"wake": WAKE, "commands": COMMANDS, **options})
    server = Server(services, "tcp://127.0.0.1:0")
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.uri
    finally:
        server.stop()
        thread.join()


@pytest.fixture(scope="module")
def uri():
    with serving() as uri:
        yield uri


def audio(*labels, rate=16_000, channels=1, size=320):
    data = pcm(say(*labels, rate=rate).repeat(channels))
    chunks = [AudioChunk(rate, 2, channels, data[i : i + size]) for i in range(0, len(data), size)]
    return [AudioStart(rate, 2, channels), *chunks, AudioStop()]


async def converse(uri, messages):
    """All the answers, through the wyoming package's own client."""
    async with AsyncClient.from_uri(uri) as client:
        for message in [*messages, Ping()]:
            await client.write_event(message if isinstance(message, Event) else message.event())
        answers = []
        while (event := await asyncio.wait_for(client.read_event(), 30)) and event.type != "pong":
            answers.append(event)
        return answers


def talk(uri, *messages):
    return asyncio.run(converse(uri, messages))


def brief(events):
    return [(event.type, event.data.get("name", event.data.get("text"))) for event in events]


def connect(uri):
    return socket.create_connection(("127.0.0.1", int(uri.rpartition(":")[2])), timeout=10)


def test_info_is_as_home_assistant_reads_it(uri):
    info = Info.from_event(*talk(uri, Describe()))
    [wake], [asr] = info.wake, info.asr
    assert all(part.installed for part in [wake, asr, *wake.models, *asr.models])
    words = [(model.name, model.phrase, model.languages) for model in wake.models]
    assert words == [("wake up", "wake up", ["lt"]), ("sleep", "sleep", ["en"])]
    assert [model.languages for model in asr.models] == [["pt-BR"]]


@pytest.mark.parametrize(
    ("names", "answers"),
    [
        (None, [("detection", "sleep"), ("detection", "wake up")]),
        (["wake up"], [("detection", "wake up")]),
        (["on"], [("not-detected", None)]),
    ],
)
def test_only_the_wanted_wake_words_are_detected(uri, names, answers):
    assert brief(talk(uri, Detect(names), *audio("on", "sleep", "wake up"))) == answers


def test_a_detection_needs_no_audio_stop_and_has_its_chunks_time(uri):
    start, *chunks, _ = audio("sleep")
    [own_clock] = talk(uri, Detect(), start, *chunks)
    for index, chunk in enumerate(chunks):
        chunk.timestamp = 5000 + 10 * index
    [their_clock] = talk(uri, Detect(), start, *chunks)
    assert (own_clock.data["timestamp"], their_clock.data["timestamp"]) == (840, 5830)


def test_every_request_on_a_connection_gets_its_own_transcript(uri):
    odd = audio("off", "sleep", "on", rate=44_100, channels=2, size=1001)
    answers = talk(uri, Transcribe(), *odd, *audio(), *audio("on")[:-1], *audio(), AudioStop())
    assert brief(answers) == [("transcript", text) for text in ("off on", "", "", "")]


def test_a_client_that_names_no_role_gets_both(uri):
    answers = talk(uri, Event("from-the-future"), *audio("sleep", "on")[1:])
    assert brief(answers) == [("detection", "sleep"), ("transcript", "on")]


def test_slots_come_with_the_transcript():
    grammar = COMMANDS.grammar("#JSGF V1.0; grammar g; public <a> = (on | off) {state};")
    with serving(wake=[], grammar=grammar) as uri:
        [transcript] = talk(uri, *audio("off"))
        assert Info.from_event(*talk(uri, Describe())).wake == []
    assert transcript.data["context"] == {"tags": ["state"], "slots": {"state": "off"}}


def test_many_clients_at_once(uri):
    orders = [("on", "off"), ("off",), ()] * 15

    async def all_at_once():
        talks = (converse(uri, [Transcribe(), *audio(*order, size=2560)]) for order in orders)
        return await asyncio.gather(*talks)

    answers = [brief(events) for events in asyncio.run(all_at_once())]
    assert answers == [[("transcript", " ".join(order))] for order in orders]


JUNK = [
    b"GET / HTTP/1.1\r\n\r\n",
    b"\xff\xfe\n",
    b"[1]\n",
    b"{}\n",
    b'{"type": 3}\n',
    b'{"type": "detect", "data": [1]}\n',
    b'{"type": "detect", "data": {"names": 3}}\n',
    b'{"type": "ping", "data": {"text": "\\ud800"}}\n',
    b'{"type": "audio-start"}\n',
    b'{"type": "audio-chunk", "data": {"rate": 0, "width": 2, "channels": 1}}\n',
    b'{"type": "audio-chunk", "payload_length": 999999999999}\n',
    b'{"type": "audio-chunk", "payload_length": "x"}\n',
    b'{"type": "audio-chunk", "payload_length": 1.5}\n',
    b"[" * 50_000 + b"\n",
    b"x" * 100_000,
]


@pytest.mark.parametrize("junk", JUNK, ids=lambda junk: ascii(junk[:70]))
def test_junk_gets_an_error_and_the_door(uri, junk):
    with connect(uri) as client, client.makefile("rb") as reader:
        client.sendall(junk)
        assert read_event(reader).type == "error"
        assert reader.read() == b""


VALUES = st.sampled_from([None, 1, 2, 16_000, 10**400, -1, 2.0, float("nan"), "x", [], ["x"], {}])
FIELDS = st.dictionaries(st.sampled_from(["rate", "width", "channels", "names", "text"]), VALUES)
TYPES = st.sampled_from(["audio-start", "audio-chunk", "audio-stop", "detect", "transcribe"])


@given(st.lists(st.builds(Event, TYPES, FIELDS, st.binary()), max_size=6))
def test_any_events_get_an_answer_or_an_error(uri, events):
    plain = {"rate": 16_000, "width": 2, "channels": 1}
    events = [Event(event.type, plain | event.data, event.payload) for event in events]
    assert talk(uri, *events, Describe())[-1].type in ("info", "error")


def test_clients_that_stall_or_vanish_harm_no_other(uri):
    with connect(uri) as stalled, connect(uri) as deaf, connect(uri) as gone:
        stalled.sendall(b'{"type": "audio-chunk", "payload_length": 100}\nhalf')
        with deaf.makefile("wb") as writer:
            write_event(Ping("x" * (7 << 20)).event(), writer)
        gone.sendall(b'{"type": "describe"}\n' * 100)
        gone.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        gone.close()
        assert brief(talk(uri, Transcribe(), *audio("on"))) == [("transcript", "on")]


def test_a_full_server_refuses_until_a_client_has_gone_quiet(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLIENTS", 2)
    with serving() as uri, ExitStack() as stack:
        first, _, third = (stack.enter_context(connect(uri)) for _ in range(3))
        assert read_event(stack.enter_context(third.makefile("rb"))).data["code"] == "busy"
        monkeypatch.setattr(limits, "IDLE_SECONDS", 0)
        assert talk(uri, Describe())[0].type == "info"
        assert first.recv(1) == b""


def test_pace_allows_a_burst_and_then_waits(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    monkeypatch.setattr(time, "sleep", waits.append)
    pace = limits.Pace()
    pace.spend(limits.BURST_SECONDS)
    pace.spend(0.5)
    assert waits == [0.5]


def test_all_audio_is_saved_even_with_no_audio_stop(tmp_path, monkeypatch):
    monkeypatch.setattr(request, "PIECE_SECONDS", 1)
    with serving(save_to=tmp_path) as uri:
        talk(uri, Detect(), *audio("on", "wake up", size=300)[:-1])
    pieces = [read_native(path)[0] for path in sorted((tmp_path / "heard").iterdir())]
    assert len(pieces) == 3
    np.testing.assert_allclose(np.concatenate(pieces), say("on", "wake up"), atol=1e-4)
    assert [clip.label for clip in read_data(tmp_path / "detected")] == ["wake up"]


def test_a_full_disk_stops_no_answer(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(saving, "KEEP_FREE_BYTES", 1 << 70)
    with serving(save_to=tmp_path) as uri:
        assert brief(talk(uri, Transcribe(), *audio("on"))) == [("transcript", "on")]
    assert "nearly full" in caplog.text


def test_mistakes_at_the_start(uri):
    with pytest.raises(HarkenError, match="port is in use"):
        Server(Services(WAKE), uri)
    for bad in ("10400", "tcp://127.0.0.1", "tcp://127.0.0.1:99999", "http://127.0.0.1:1"):
        with pytest.raises(HarkenError, match="should look like"):
            Server(Services(WAKE), bad)
    with pytest.raises(HarkenError, match="two wake models"):
        Services(WAKE * 2)
    assert b"add --commands" in harken_command("serve", "--wake", "on", "--grammar", "g").stderr


def test_a_lone_model_serves_both_roles_until_terminated():
    command = [*COMMAND, "serve", "on,off", "--uri", "tcp://127.0.0.1:0", "--language", "lt"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            uri = server.stderr.readline().split()[-1]
            answers = talk(uri, Detect(), *audio("on"), Transcribe(), *audio("off", "on"))
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.stderr.read() == ""
    assert brief(answers) == [("detection", "on"), ("transcript", "off on")]
    assert server.returncode == 0 or sys.platform == "win32"
