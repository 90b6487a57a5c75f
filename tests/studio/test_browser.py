"""The studio in a real browser, with synthetic speech as its microphone.

Screenshots are left in pytest's temporary folder; `--basetemp` chooses where.
"""

import json
import re
import shutil
import subprocess
import threading
import wave

import numpy as np
import onnx
import pytest

import harken
from harken.audio.read import read_audio
from harken.audio.write import write_wav
from harken.data.folders import audio_files
from harken.listening.ports import listen_on
from harken.studio.app import create_app, create_server

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(
    not (CHROMIUM and shutil.which("espeak-ng")), reason="needs chromium and espeak-ng"
)
RATE = 48_000
ARABIC = "أطفئ النور"


def speak_five_times(path, text, voice):
    pause = np.zeros(round(0.9 * RATE), np.float32)
    parts = [pause]
    for speed, pitch in [(150, 45), (165, 55), (140, 50), (175, 40), (155, 60)]:
        options = ["-v", voice, "-s", str(speed), "-p", str(pitch), "-z", "-w", path]
        subprocess.run(["espeak-ng", *options, "--stdin"], input=text.encode(), check=True)
        parts += [0.5 * read_audio(path, RATE), pause]
    samples = np.concatenate([*parts, pause, pause])
    write_wav(path, samples + np.random.default_rng(0).normal(0, 1e-3, len(samples)), RATE)
    return path


@pytest.fixture
def project(tmp_path):
    return tmp_path / "recordings"


@pytest.fixture
def address(project):
    with listen_on("127.0.0.1", 0) as socket:
        server = create_server(create_app(project, encoder="tiny"))
        thread = threading.Thread(target=server.run, args=[[socket]])
        url = f"http://127.0.0.1:{socket.getsockname()[1]}/"
        thread.start()
        yield url
        server.should_exit = True
        thread.join()


@pytest.fixture
def microphone(tmp_path):
    return speak_five_times(tmp_path / "microphone.wav", "lights on", "en-us")


@pytest.fixture
def page(address, microphone):
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    expect.set_options(timeout=90_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 1180, "height": 800}, reduced_motion="reduce")
        errors = []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(address)
        yield page
        browser.close()
    assert errors == []


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def add_command(page, label):
    page.get_by_label("Name of a new command").fill(label)
    page.keyboard.press("Enter")
    card = page.get_by_role("article", name=label, exact=True)
    expect(card.get_by_role("heading")).to_have_text(label)
    return card


def expect_ready(page):
    expect(page.locator("#status")).to_have_text("Model ready")


def download(page, name, folder):
    with page.expect_download(timeout=90_000) as started:
        button(page, name).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_from_nothing_to_a_downloaded_model(page, project, microphone, tmp_path):
    page.screenshot(path=tmp_path / "empty.png")

    lights = add_command(page, "lights on")
    expect(button(lights, "Record lights on")).to_be_focused()
    page.keyboard.press("Enter")
    with wave.open(str(microphone)) as file:
        seconds = file.getnframes() // RATE - 1
    expect(lights.locator(".recording")).to_contain_text(re.compile("[3-9] s"))
    page.screenshot(path=tmp_path / "recording.png")
    expect(lights.locator(".recording")).to_contain_text(re.compile(f"({seconds}|{seconds + 1}) s"))
    page.keyboard.press("Escape")
    expect(lights.locator(".take")).to_have_count(5)
    assert len(audio_files(project / "lights on")) == 5

    arabic = add_command(page, ARABIC)
    with page.expect_file_chooser() as chooser:
        button(arabic, f"Add files to {ARABIC}").click()
    chooser.value.set_files(speak_five_times(tmp_path / "arabic.wav", ARABIC, "ar"))
    expect(arabic.locator(".take")).to_have_count(5)
    expect_ready(page)

    button(page, "Start listening").click()
    heard = page.get_by_role("list", name="Detections").get_by_role("listitem")
    expect(heard.nth(1)).to_contain_text("lights on")
    page.screenshot(path=tmp_path / "live.png")
    button(page, "It missed one").click()
    button(page.get_by_role("dialog"), "lights on").click()
    expect(lights.locator(".take")).to_have_count(6)
    button(page, "Stop listening").click()

    heard.last.get_by_role("button", name="Wrong").click()
    page.screenshot(path=tmp_path / "wrong.png")
    button(page.get_by_role("dialog"), "Not a command").click()
    expect(heard.last).to_contain_text("Corrected")
    [mistake] = audio_files(project / "_background_")
    mistake = shutil.copy(mistake, tmp_path)
    button(page.get_by_role("banner"), "Undo").click()
    expect(page.locator("#background .take")).to_have_count(0)

    model = harken.load(download(page, "Download model", tmp_path))
    assert sorted(model.labels) == ["lights on", ARABIC]
    assert model.recognize(mistake).text == "lights on"
    exported = onnx.load(download(page, "Download ONNX", tmp_path))
    assert json.loads({p.key: p.value for p in exported.metadata_props}["labels"]) == model.labels
    command = download(page, "Download command", tmp_path).read_text()
    assert command == "harken serve commands.harken --uri tcp://127.0.0.1:10400 --language en\n"


def test_tending_takes_on_a_narrow_dark_screen(page, project, microphone, tmp_path):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    markup = "<b>../" + "W" * 40
    first, second = add_command(page, markup), add_command(page, ARABIC)
    write_wav(silent := tmp_path / "silent.wav", np.zeros(RATE, np.float32), RATE)
    first.locator("input").set_input_files(microphone)
    expect(first.locator(".take")).to_have_count(5)
    dropped = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "silent.wav"));
            return transfer;
        }""",
        list(silent.read_bytes()),
    )
    first.dispatch_event("drop", {"dataTransfer": dropped})
    expect(first.locator(".take .flag").last).to_have_text("silent")
    page.screenshot(path=tmp_path / "narrow.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.locator("b").count() == 0

    button(first, f"Play take 1 of {markup}").press("Enter")
    button(first, f"Delete take 6 of {markup}").press("Enter")
    expect(button(first, f"Play take 5 of {markup}")).to_be_focused()
    page.keyboard.press("Control+z")
    expect(first.locator(".take")).to_have_count(6)
    button(first, f"Move take 1 of {markup}").press("Enter")
    page.keyboard.press("Enter")
    expect(second.locator(".take")).to_have_count(1)
    button(second, f"Rename {ARABIC}").press("Enter")
    page.keyboard.type("CON\n")
    expect(page.get_by_role("article", name="CON").locator(".take")).to_have_count(1)
    assert len(audio_files(project / "%43ON")) == 1
    expect_ready(page)
