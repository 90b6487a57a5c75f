// Records into one command's card at a time.

import { $, complain, name, setText } from "./dom.js";
import { openMicrophone, wav } from "./microphone.js";
import { addRecording } from "./store.js";

const MAX_SECONDS = 300;
// The press that starts or stops a recording is loud enough to pass for a take.
const CLICK_SECONDS = 0.15;
let current;
let isOpening = false;

export const cutting = (card) => ($("#cut").checked && !card.closest("#background") ? "pauses" : "none");

export async function toggleRecording(card) {
  if (isOpening) return;
  const wasThis = current?.card === card;
  stopRecording();
  if (wasThis) return;
  isOpening = true;
  const recording = { card, blocks: [], samples: 0 };
  try {
    recording.microphone = await openMicrophone($("canvas", card), (block) => add(recording, block), lose);
    current = recording;
    showRecording(card);
  } catch (error) {
    complain(error);
  }
  isOpening = false;
}

function add(recording, block) {
  recording.blocks.push(block);
  recording.samples += block.length;
  const seconds = Math.floor(recording.samples / recording.microphone.rate);
  const advice = cutting(recording.card) === "pauses" ? "Say it five times, with a pause after each" : "Recording";
  setText($(".recording p", recording.card), `${advice}, then press Stop. ${seconds} s`);
  if (seconds >= MAX_SECONDS) stopRecording();
}

const lose = (error) => stopRecording().then(() => complain(error));

export async function stopRecording() {
  if (!current) return;
  const { card, microphone, blocks, samples } = current;
  current = undefined;
  microphone.close();
  showRecording(card);
  const click = CLICK_SECONDS * microphone.rate;
  if (samples < 3 * click) return complain(new Error("That was too short. Press Record, speak, then press Stop."));
  const body = wav(blocks, microphone.rate, click, samples - click);
  await addRecording(card.dataset.key, cutting(card), body);
}

/** A card can go while it records, through Undo or another tab, and its Stop button with it. */
export const stopOrphanedRecording = () => current?.card.isConnected === false && stopRecording();

export const isRecording = (card) => current?.card === card;

export function showRecording(card) {
  const word = isRecording(card) ? "Stop" : "Record";
  card.classList.toggle("is-recording", isRecording(card));
  $(".recording", card).hidden = !isRecording(card);
  setText($(".record .word", card), word);
  name($(".record", card), `${word} ${$("h3", card).textContent}`);
}

addEventListener("beforeunload", (event) => current && event.preventDefault());
