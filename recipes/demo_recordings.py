"""Make the synthetic recordings that `harken demo` uses. Needs espeak-ng and ffmpeg.

python recipes/demo_recordings.py
"""

import shutil
import subprocess
from pathlib import Path

from harken.cli.demo import RECORDINGS

COMMANDS = ("lights on", "lights off", "play music", "open the door")
# Each voice has its speed in words a minute. No voice both teaches and tests.
VOICES = {
    "train": {"en-us+m1": 150, "en-gb+f2": 165, "en-us+f4": 140, "en-gb+m3": 175, "en-029+m5": 155},
    "test": {"en-us+f3": 160, "en-gb-x-rp+m2": 145},
}
TALK_VOICE = "en-us+m7"
TALK = (
    "It was getting dark outside.",
    "Lights on.",
    "Nobody had remembered to buy any bread.",
    "Play music.",
)


def speak(sentences: tuple[str, ...], voice: str, speed: int, path: Path) -> None:
    """Write the sentences, with pauses between them, as a small Opus file."""
    text = '<break time="700ms"/>'.join(sentences)
    espeak = ["espeak-ng", "-m", "-v", voice, "-s", str(speed), "--stdout", text]
    wav = subprocess.run(espeak, capture_output=True, check=True).stdout
    path.parent.mkdir(parents=True, exist_ok=True)
    coding = ["-af", "adelay=200,volume=0.7", "-ar", "16000", "-b:a", "20k", "-bitexact"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", "-", *coding, str(path)], input=wav, check=True)


def main() -> None:
    """Replace the bundled recordings."""
    shutil.rmtree(RECORDINGS, ignore_errors=True)
    for split, voices in VOICES.items():
        for command in COMMANDS:
            for number, (voice, speed) in enumerate(voices.items(), 1):
                path = RECORDINGS / "commands" / split / command / f"synthetic-{number}.opus"
                speak((command,), voice, speed, path)
    speak(TALK, TALK_VOICE, 155, RECORDINGS / "talk.opus")
    (RECORDINGS / "talk.txt").write_text("\n".join(TALK) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
