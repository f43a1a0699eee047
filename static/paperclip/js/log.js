// Appends a live run's output. Only the end is kept on the page, so any length stays smooth.
import { element } from "./page.js";

const MOST_CHARACTERS = 120000;
const log = document.querySelector("[data-log]");
let waiting = [];

function keepEnd(items, lengthOf) {
  let [at, size] = [items.length, 0];
  while (at > 0 && size < MOST_CHARACTERS) size += lengthOf(items[--at]);
  return at;
}

function draw() {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const lines = waiting.slice(keepEnd(waiting, (line) => line.chunk.length));
  if (lines.length < waiting.length) log.replaceChildren();
  log.append(...lines.map(({ stream, chunk }) => element("span", { className: stream }, chunk)));
  const shown = [...log.children];
  for (const old of shown.slice(0, keepEnd(shown, (span) => span.textContent.length))) old.remove();
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
  waiting = [];
}

if (log) {
  let offset = Number(log.dataset.offset);
  log.scrollTop = log.scrollHeight;
  document.addEventListener("log", ({ detail: line }) => {
    if (line.offset <= offset) return;
    offset = line.offset;
    if (waiting.push(line) === 1) setTimeout(draw, 80);
  });
}
