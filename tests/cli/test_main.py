import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harken.audio.write import wav_bytes
from tests.tone_method import record
from tests.tones import RATE, say


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from harken.cli.main import app; app(['--help'], standalone_mode=False);"
        "print(sorted({'numpy', 'av', 'rich.console', 'lark', 'fastapi'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "recognize" in done.stdout
    assert done.stdout.endswith("[]\n")


def test_an_error_is_one_line_whatever_the_name(harken):
    done = harken("info", "[bold]a\nb\x1b[2J.harken")
    assert done == (1, [], ["harken: [bold]a\\nb\\x1b[2J.harken: no such file or directory"])


def test_a_closed_pipe_is_quiet(spawn, tones, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("classify", tones, *[record(tmp_path / "a.wav", "on")] * 50, stdout=writer)
    os.close(writer)
    assert process.communicate(timeout=60)[1] == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_the_output_is_one_line(spawn, tones):
    with Path("/dev/full").open("wb") as full:
        process = spawn("info", tones, stdout=full)
    assert process.communicate(timeout=60)[1] == b"harken: cannot go on: no space left on device\n"
    assert process.returncode == 1


def test_lines_come_at_once_and_ctrl_c_stops_the_workers(spawn, tones, tmp_path):
    arguments = ("recognize", tones, record(tmp_path / "a.wav", "on"), "/dev/stdin")
    with spawn(*arguments, stdin=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout.readline().endswith(b"a.wav\ton\n")
        process.stdin.write(wav_bytes(say()[:0], RATE))
        process.stdin.write(bytes(1 << 20))
        process.send_signal(signal.SIGINT)
        with pytest.raises(BrokenPipeError):
            for _ in range(2000):
                process.stdin.write(bytes(1 << 20))
        assert (process.wait(60), process.stderr.read()) == (130, b"")


def test_a_bar_on_the_terminal_leaves_redirected_results_alone(spawn, tones, tmp_path):
    screen, terminal = pty.openpty()
    clip = record(tmp_path / "[red].wav", "off")
    process = spawn("classify", tones, clip, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    assert process.communicate(timeout=60)[0].decode() == f"{clip}\toff\t1.000\n"
    assert b"Files" in os.read(screen, 10_000)
    os.close(screen), os.close(terminal)
