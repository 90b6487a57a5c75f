import json
import subprocess
import sys
from subprocess import PIPE

import numpy as np
import pytest

from harken.data.layouts import read_data
from tests.tones import COMMAND, harken_command, pcm, say


def listen(*arguments, audio):
    done = harken_command("listen", "all", *arguments, input=audio)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_json_lines_and_saved_audio_that_train_can_read(tmp_path):
    stereo = say("on", "قف/../x", rate=44_100)[:-22_050].repeat(2).astype("<f4").tobytes()
    options = ["--rate", "44100", "--channels", "2", "--encoding", "f32le"]
    first, last = listen(*options, "--save-audio", tmp_path, audio=stereo)
    assert (first["text"], first["start"], first["end"]) == ("on", 0.5, 0.8)
    assert last["words"] == [{"text": "قف/../x", "start": 1.3, "end": 1.6, "confidence": 0.8}]
    saved = {clip.label: str(clip.path) for clip in read_data(tmp_path)}
    assert saved == {line["text"]: line["audio"] for line in (first, last)}


@pytest.mark.parametrize(("options", "count"), [([], 0), (["--no-reject"], 1)])
def test_sensitivity_and_rejection(options, count):
    assert len(listen("--sensitivity", "0.1", *options, audio=pcm(say("on")))) == count


def test_actions_run_with_no_shell_and_only_while_awake(tmp_path):
    log, grammar, actions = tmp_path / "log", tmp_path / "g.gram", tmp_path / "actions.toml"
    script = (
        "import os, sys; print('noise'); "
        "print(os.environ['HARKEN_TEXT'], sys.argv[2], file=open(sys.argv[1], 'a'))"
    )
    on, dark = (json.dumps([sys.executable, "-c", script, str(log), a]) for a in ("$HOME;*", "x"))
    actions.write_text(f'sleep = "sleep"\nwake = "wake up"\n[actions]\non = {on}\ndark = {dark}')
    grammar.write_text('#JSGF V1.0; grammar g; public <a> = on | off {dark} | sleep | "wake up";')
    audio = pcm(say("on", "sleep", "on", "off", "wake up", "off", pause=0.1))
    lines = listen("--actions", actions, "--grammar", grammar, audio=audio)
    assert [line["text"] for line in lines] == ["on", "sleep", "wake up", "off"]
    assert lines[-1]["tags"] == ["dark"]
    assert sorted(log.read_text().splitlines()) == ["off x", "on $HOME;*"]


def test_lines_come_at_once_and_a_closed_pipe_ends_quietly():
    with subprocess.Popen([*COMMAND, "listen", "all"], stdin=PIPE, stdout=PIPE, stderr=PIPE) as run:
        run.stdin.write(pcm(say("on")) + b"\0")
        run.stdin.flush()
        assert json.loads(run.stdout.readline())["text"] == "on"
        run.stdout.close()
        run.stdin.write(b"\0" + pcm(np.tile(say("off", pause=0.1), 2)))
        run.stdin.close()
        assert run.stderr.read() == b""
