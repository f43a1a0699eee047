// Appends a live run's output. Only the end is kept on the page, so any length stays smooth,
// and it holds still while the reader has scrolled up.
import { element } from "./page.js";

const MOST_CHARACTERS = 120000;
const log = document.querySelector("[data-log]");
const earlier = document.getElementById("earlier-output");
// The lines to show, of which only the newest may still be missing from the page.
const spans = [...(log?.children ?? [])];
let timer;

function keepEnd() {
  let [at, size] = [spans.length, 0];
  while (at > 0 && size < MOST_CHARACTERS) size += spans[--at].firstChild?.length ?? 0;
  const dropped = spans.splice(0, at).at(-1);
  if (dropped) Object.assign(earlier, { hidden: false, search: `?log=${dropped.dataset.end}` });
}

function draw() {
  timer = null;
  keepEnd();
  if (log.scrollHeight - log.scrollTop - log.clientHeight > 40) return;
  while (log.firstChild && log.firstChild !== spans[0]) log.firstChild.remove();
  log.append(...spans.filter((span) => !span.isConnected));
  scrollToEnd();
}

const scrollToEnd = () => (log.scrollTop = log.scrollHeight);
const drawSoon = () => (timer ??= setTimeout(draw, 80));

if (log) {
  let offset = Number(log.dataset.offset);
  // The page is hidden until its theme is known, and the log until it is unfolded.
  new ResizeObserver(scrollToEnd).observe(log);
  log.addEventListener("scroll", () => spans.at(-1)?.isConnected === false && drawSoon());
  document.addEventListener("log", ({ detail: line }) => {
    if (line.offset <= offset) return;
    offset = line.offset;
    spans.push(element("span", { className: line.stream }, line.chunk));
    spans.at(-1).dataset.end = offset;
    drawSoon();
  });
}
