// A card for each command, with its takes.

import { $, ask, choose, clone, complain, listText, name, onPress, play, plural, quoted, setText, sync } from "./dom.js";
import { cutting, isRecording, showRecording, stopOrphanedRecording, stopRecording, toggleRecording } from "./recorder.js";
import { address, change, destinations, state, watch } from "./store.js";

const ENOUGH_TAKES = 5;
const SHOWN_TAKES = 24;

function createCard({ key }) {
  const card = clone("command");
  const picker = $("input", card);
  const afterRecording = (action) => async () => {
    if (isRecording(card)) await stopRecording();
    action();
  };
  onPress($(".record", card), () => toggleRecording(card));
  onPress($(".add", card), () => picker.click());
  onPress($(".rename", card), afterRecording(() => rename(key, $("h3", card).textContent)));
  onPress($(".delete", card), afterRecording(() => change("DELETE", "commands", { key })));
  onPress($(".more", card), () => {
    card.classList.toggle("is-open");
    show();
  });
  picker.onchange = () => upload(card, [...picker.files]).then(() => (picker.value = ""));
  card.ondragover = () => card.classList.add("is-target");
  card.ondragleave = () => card.classList.remove("is-target");
  card.ondrop = ({ dataTransfer }) => {
    card.classList.remove("is-target");
    upload(card, [...dataTransfer.files]);
  };
  return card;
}

function updateCard(card, { key, label, takes }) {
  const isBackground = key === state.background.key;
  setText($("bdi", card), label);
  setText($(".count", card), isBackground ? "Talk, music or noise that must not fire" : advice(takes.length));
  name(card, label);
  name($(".add", card), `Add files to ${label}`);
  name($(".rename", card), `Rename ${label}`);
  name($("header .delete", card), `Delete ${label}`);
  $(".rename", card).hidden = $("header .delete", card).hidden = isBackground;
  showRecording(card);

  const numbered = takes.map((take, index) => ({ ...take, number: index + 1, label }));
  const isOpen = card.classList.contains("is-open");
  const shown = numbered.filter((take) => isOpen || take.problems.length || take.number > takes.length - SHOWN_TAKES);
  sync($(".takes", card), shown, (take) => createTake(take, key), updateTake, $(".record", card));
  $(".more", card).hidden = takes.length <= SHOWN_TAKES;
  setText($(".more", card), isOpen ? "Show fewer" : `Show all ${takes.length}`);
  const problems = numbered.flatMap((take) => take.problems.map(({ message }) => `Take ${take.number} ${message}.`));
  listText($(".problems", card), problems);
}

function advice(count) {
  if (!count) return "No takes yet. Record, or drop files here.";
  return plural(count, "take") + (count < ENOUGH_TAKES ? `; ${ENOUGH_TAKES - count} more would help` : "");
}

function createTake({ key }, folder) {
  const take = clone("take");
  onPress($(".play", take), () => play($(".play", take), address("take.wav", { key })));
  onPress($(".delete", take), () => change("DELETE", "takes", { key }));
  onPress($(".move", take), async () => {
    const to = await choose("Move this take to", destinations().filter((other) => other.key !== folder));
    if (to) change("PATCH", "takes", { key, to });
  });
  return take;
}

function updateTake(take, { key, stamp, problems, number, label }) {
  const flags = problems.map(({ kind }) => kind).join(", ");
  const source = address("take.png", { key, stamp });
  if ($("img", take).getAttribute("src") !== source) $("img", take).src = source;
  take.classList.toggle("is-flagged", Boolean(flags));
  setText($(".flag", take), flags);
  setText($(".number", take), String(number));
  name($(".play", take), `Play take ${number} of ${label}${flags && ` (${flags})`}`);
  name($(".move", take), `Move take ${number} of ${label}`);
  name($(".delete", take), `Delete take ${number} of ${label}`);
}

async function rename(key, old) {
  const field = $("#other-label");
  field.value = old;
  const answer = ask($("#renamer"));
  field.select();
  if ((await answer) && field.value !== old) change("PATCH", "commands", { key, label: field.value });
}

/** One bad file does not stop the rest, and is named once they are in. */
async function upload(card, files) {
  const failures = [];
  for (const file of files) {
    const query = { to: card.dataset.key, cut: cutting(card), name: file.name };
    if (file.size > state.max_upload_bytes) failures.push(`${file.name}: is over the limit of ${megabytes()} MB`);
    else await change("POST", "takes", query, file, (error) => failures.push(error.message));
  }
  if (failures.length) complain(new Error(failures.join("\n")));
}

const megabytes = () => state.max_upload_bytes / 2 ** 20;

function show() {
  const hasCards = state.commands.length > 0;
  sync($("#commands"), state.commands, createCard, updateCard, $("#new-label"));
  sync($("#background"), hasCards ? [state.background] : [], createCard, updateCard);
  stopOrphanedRecording();
  $("#welcome").hidden = hasCards;
  setText($("#limits"), `Files can be in any common audio format, up to ${megabytes()} MB and 10 minutes each.`);
  listText($("#alike"), state.alike.map(([a, b]) => `${quoted(a)} and ${quoted(b)} sound alike. Add takes, or change one of them.`));
}

$("#new-command").onsubmit = async (event) => {
  event.preventDefault();
  const before = new Set(state.commands.map(({ key }) => key));
  if (!(await change("POST", "commands", { label: $("#new-label").value }))) return;
  $("#new-label").value = "";
  const added = [...$("#commands").children].find((card) => !before.has(card.dataset.key));
  if (added) $(".record", added).focus();
};
// A file dropped beside a card would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
watch(show);
