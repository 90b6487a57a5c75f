// Take the model away.

import { $, complain, enable, onPress, setText, toast } from "./dom.js";
import { request, watch } from "./store.js";

const downloads = document.querySelectorAll("[data-file]");

function save(blob, download) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function download(button) {
  button.setAttribute("aria-busy", "true");
  try {
    save(await (await request("GET", button.dataset.file)).blob(), button.dataset.file);
  } catch (error) {
    complain(error);
  }
  button.removeAttribute("aria-busy");
}

function showCommand() {
  const [language, sensitivity] = [$("#language"), $("#sensitivity")];
  const host = $("#remote").checked ? "0.0.0.0" : "127.0.0.1";
  const parts = ["harken serve commands.harken", `--uri tcp://${host}:10400`];
  if (language.value && language.validity.valid) parts.push(`--language ${language.value}`);
  if (sensitivity.value !== sensitivity.defaultValue) parts.push(`--sensitivity ${sensitivity.value}`);
  // Lines then break between options, not inside them.
  const spans = parts.map((textContent) => Object.assign(document.createElement("span"), { textContent }));
  $("#serve").replaceChildren(...spans.flatMap((span) => [" ", span]).slice(1));
}

for (const button of downloads) onPress(button, () => download(button));
for (const id of ["#language", "#remote", "#sensitivity"]) $(id).addEventListener("input", showCommand);
onPress($("#copy"), () => navigator.clipboard.writeText($("#serve").textContent).then(() => toast("Copied."), complain));
onPress($("#save-command"), () => save(new Blob([$("#serve").textContent, "\n"]), "serve-commands.txt"));
$("#language").value = navigator.language.split("-")[0];
showCommand();

watch(({ ready, estimates: [estimate] }) => {
  for (const button of downloads) enable(button, ready);
  setText($("#estimate"), estimate ? `${estimate.correct} of ${estimate.total} right (${estimate.method}).` : "");
});
