// Small helpers for the page. Text goes in only through textContent and attributes.

export const $ = (selector, root = document) => root.querySelector(selector);

export const clone = (id) => $(`template#${id}`).content.firstElementChild.cloneNode(true);

/** A label inside a sentence, isolated so that right-to-left text keeps to itself. */
export const quoted = (label) => `“\u2068${label}\u2069”`;

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Set text only if it is new, since screen readers repeat every change. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const name = (element, text) => element.setAttribute("aria-label", text);

/** Unlike the disabled attribute, this leaves the keyboard's focus where it is. */
export const enable = (element, is) => element.setAttribute("aria-disabled", String(!is));

export function onPress(element, action) {
  element.addEventListener("click", () => {
    if (element.getAttribute("aria-disabled") !== "true") action();
  });
}

/** Make parent's children match items, keeping the elements (and focus) of those that stay. */
export function sync(parent, items, create, update, fallback) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const focused = [...parent.children].findIndex((child) => child.contains(document.activeElement));
  const keys = new Set(items.map((item) => item.key));
  for (const [key, child] of old) if (!keys.has(key)) child.remove();
  items.forEach((item, index) => {
    const child = old.get(item.key) ?? create(item);
    child.dataset.key = item.key;
    update(child, item, index);
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
  if (focused >= 0 && !parent.contains(document.activeElement)) {
    const next = parent.children[Math.min(focused, items.length - 1)];
    (next ? $("button", next) : fallback)?.focus();
  }
}

export function listText(parent, lines) {
  const create = () => Object.assign(document.createElement("li"), { className: "note" });
  const items = [...new Set(lines)].map((key) => ({ key }));
  sync(parent, items, create, (element, { key }) => setText(element, key));
}

/** Show a dialog, and resolve to the value of the button that closed it; "" if none did. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }),
  );
}

/** Ask which folder something belongs in, and resolve to its key. */
export function choose(question, folders) {
  $("#chooser-title").textContent = question;
  $("#choices").replaceChildren(
    ...folders.map(({ key, label }) =>
      Object.assign(document.createElement("button"), { value: key, textContent: label, dir: "auto" }),
    ),
  );
  return ask($("#chooser"));
}

let toastTimer;

/** Show a message. An error stays until the next message or a press on its button. */
export function toast(message, { isError = false, button, action } = {}) {
  const [box, control] = [$("#toast"), $("#toast button")];
  const close = () => {
    box.className = "empty";
    $("p", box).textContent = "";
    control.hidden = true;
  };
  box.className = isError ? "bad" : "";
  $("p", box).textContent = message;
  control.hidden = !button && !isError;
  control.textContent = button ?? "Close";
  control.onclick = () => {
    close();
    action?.();
  };
  clearTimeout(toastTimer);
  if (!isError) toastTimer = setTimeout(close, 8000);
}

export const complain = (error) => toast(error.message, { isError: true });

const player = new Audio();
let playing;
player.onended = player.onerror = () => playing?.classList.remove("playing");

/** Play one sound at a time. A second press on its button stops it. */
export function play(button, url) {
  const isStop = button.classList.contains("playing");
  playing?.classList.remove("playing");
  player.pause();
  if (isStop) return;
  playing = button;
  button.classList.add("playing");
  player.src = url;
  player.play().catch((error) => {
    if (error.name !== "AbortError") complain(new Error("That could not be played."));
  });
}
