// Try the model on the microphone, and correct it.

import { $, choose, clone, complain, enable, name, onPress, play, setText } from "./dom.js";
import { openMicrophone, wav } from "./microphone.js";
import { addRecording, address, destinations, state, watch } from "./store.js";

const KEPT_SECONDS = 60;
const MISSED_SECONDS = 8;
const MARGIN_SECONDS = 0.25;
const KEPT_DETECTIONS = 30;
let trial;
let isOpening = false;

/** The microphone sent to the server, with the last minute kept here for corrections. */
class Trial {
  blocks = [];
  first = 0;
  end = 0;

  async open() {
    this.microphone = await openMicrophone($("#scope"), (block) => this.send(block), stop);
    this.socket = new WebSocket(`ws://${location.host}${address("live", { rate: this.microphone.rate })}`);
    this.socket.onopen = () => this.tune();
    this.socket.onmessage = ({ data }) => {
      const word = JSON.parse(data);
      showDetection(word, this.clip(word.start - MARGIN_SECONDS, word.end + MARGIN_SECONDS));
    };
    this.socket.onclose = ({ reason }) => stop(new Error(reason || "The studio has stopped."));
    return this;
  }

  get isOpen() {
    return this.socket.readyState === WebSocket.OPEN;
  }

  get seconds() {
    return this.end / this.microphone.rate;
  }

  send(block) {
    if (!this.isOpen) return;
    this.socket.send(block);
    this.blocks.push(block);
    this.end += block.length;
    if (this.end - this.first > KEPT_SECONDS * this.microphone.rate) this.first += this.blocks.shift().length;
  }

  tune() {
    if (this.isOpen) this.socket.send($("#sensitivity").value);
  }

  clip(start, end) {
    const { rate } = this.microphone;
    return wav(this.blocks, rate, start * rate - this.first, end * rate - this.first);
  }

  close() {
    this.socket.onclose = null;
    this.socket.close();
    this.microphone.close();
  }
}

async function start() {
  if (isOpening) return;
  isOpening = true;
  trial = await new Trial().open().catch(complain);
  isOpening = false;
  show();
}

function stop(error) {
  trial?.close();
  trial = undefined;
  show();
  if (error) complain(error);
}

function showDetection({ text, confidence }, audio) {
  const row = clone("detection");
  const percent = `${Math.round(100 * confidence)}%`;
  row.dataset.url = URL.createObjectURL(audio);
  $("bdi", row).textContent = text;
  $(".sure", row).textContent = percent;
  name($(".play", row), `Play ${text}`);
  name($(".wrong", row), `Wrong: that was not ${text}`);
  onPress($(".play", row), () => play($(".play", row), row.dataset.url));
  onPress($(".wrong", row), async () => {
    const to = await choose("What was it really?", destinations().filter(({ label }) => label !== text));
    if (!to || !(await addRecording(to, "none", audio))) return;
    row.classList.add("is-corrected");
    $(".wrong", row).textContent = "Corrected";
    name($(".wrong", row), `Corrected: that was not ${text}`);
    enable($(".wrong", row), false);
  });
  $("#heard").prepend(row);
  for (const old of [...$("#heard").children].slice(KEPT_DETECTIONS)) {
    URL.revokeObjectURL(old.dataset.url);
    old.remove();
  }
  $("#announce").textContent = `Heard ${text}, ${percent}`;
  flash(text);
}

let bannerTimer;

function flash(text) {
  $("#banner").textContent = text;
  $("#banner").className = "is-heard";
  clearTimeout(bannerTimer);
  bannerTimer = setTimeout(() => {
    $("#banner").className = "";
    show();
  }, 1500);
}

async function addMissed() {
  const audio = trial.clip(trial.seconds - MISSED_SECONDS, trial.seconds);
  const to = await choose("What did you just say?", state.commands);
  if (to) addRecording(to, "last", audio);
}

function show() {
  setText($("#listen"), trial ? "Stop listening" : "Start listening");
  enable($("#listen"), Boolean(trial) || state.ready);
  enable($("#missed"), Boolean(trial) && state.commands.length > 0);
  $(".scope").classList.toggle("is-live", Boolean(trial));
  const idle = state.ready ? "Start listening, then say a command" : "Record some takes first";
  if (!$("#banner").className) setText($("#banner"), trial ? "" : idle);
}

onPress($("#listen"), () => (trial ? stop() : start()));
onPress($("#missed"), addMissed);
$("#sensitivity").addEventListener("input", ({ target }) => {
  $("#sensitivity-value").textContent = target.valueAsNumber.toFixed(2);
});
$("#sensitivity").addEventListener("change", () => trial?.tune());
watch(show);
