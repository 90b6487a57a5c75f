// The top bar and the keys, and the start of it all.

import "./commands.js";
import { $, enable, onPress, setText } from "./dom.js";
import "./live.js";
import { stopRecording } from "./recorder.js";
import { change, refresh, undo, watch } from "./store.js";
import "./use.js";

function status({ training, ready, error }) {
  if (training) return ["busy", "Training…"];
  if (error) return ["bad", "Training failed"];
  return ready ? ["good", "Model ready"] : ["", "No model yet"];
}

watch((state) => {
  const [kind, text] = status(state);
  $("#status").className = kind;
  $("#status").title = state.ready ? `Trained in ${state.seconds.toFixed(1)} s` : "";
  setText($("#status"), text);
  setText($("#folder"), state.folder.split(/[\\/]/).at(-1));
  setText($("#stage"), state.training ? state.stage : "");
  $("#folder").title = state.folder;
  enable($("#undo"), Boolean(state.undo));
  $("#undo").title = state.undo ?? "";
  $("#training-error").hidden = !state.error;
  setText($("#training-error span"), state.error ?? "");
});

onPress($("#undo"), undo);
onPress($("#retry"), () => change("POST", "retry"));
addEventListener("keydown", (event) => {
  if ($("dialog[open]")) return;
  const isTyping = event.target.type === "text";
  if (event.key === "Escape") stopRecording();
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !isTyping) $("#undo").click();
});
// The folder may have been changed by hand, or from another tab.
addEventListener("focus", refresh);
refresh();
