// When the company's socket tells of a change, the parts marked `data-live` are drawn again.
import { morph } from "./morph.js";
import { headers, shell } from "./page.js";

const LONGEST_REPLAY = 60 * 60000;
let cursor = shell.dataset.cursor;
let heardAt = Date.now();
let isStale = false;
let isBusy = false;

export async function refresh() {
  isStale = true;
  if (isBusy || document.hidden) return;
  isBusy = true;
  while (isStale && !document.hidden) {
    isStale = false;
    const began = performance.now();
    await redraw().catch(() => {}); // the socket's return brings another try
    // A busy company never keeps the server drawing one tab for more than a fifth of the time.
    await new Promise((resume) => setTimeout(resume, Math.max(300, 4 * (performance.now() - began))));
  }
  isBusy = false;
}

let newest = 0;

export async function redraw() {
  const turn = ++newest;
  const reply = await fetch(location.href, { headers });
  if (!reply.ok || reply.redirected) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (turn !== newest) return;
  const page = document.scrollingElement;
  const wasAtEnd = page.scrollTop > 0 && page.scrollHeight - page.scrollTop - page.clientHeight < 40;
  for (const part of document.querySelectorAll("[data-live]")) {
    const copy = fresh.getElementById(part.id);
    if (copy) morph(part, copy);
  }
  document.dispatchEvent(new Event("redrawn"));
  if (wasAtEnd && document.querySelector("[data-follow]")) page.scrollTop = page.scrollHeight;
}

function connect(failures = 0) {
  const logs = document.querySelector("[data-log]")?.dataset.log || "none";
  const only = document.querySelector("[data-about]")?.dataset.about;
  const address = `/api/companies/${shell.dataset.company}/events/ws?after=${cursor}&logs=${logs}`;
  const socket = new WebSocket(location.origin.replace("http", "ws") + address);
  socket.onopen = () => {
    // The server keeps events only for a while, so after a long absence a log would have a gap.
    if (failures && logs !== "none" && Date.now() - heardAt > LONGEST_REPLAY) location.reload();
    if (failures) refresh();
    failures = 0;
    shell.dataset.connected = "yes";
  };
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    heardAt = Date.now();
    // One log event arrives as several frames, so it is asked for again; offsets weed out repeats.
    cursor = event.type === "heartbeat.run.log" ? event.id - 1 : event.id;
    if (event.type === "heartbeat.run.log") document.dispatchEvent(new CustomEvent("log", { detail: event.payload }));
    else if (!only || data.includes(only)) refresh();
  };
  socket.onclose = ({ code }) => {
    shell.dataset.connected = "no";
    if (code !== 4403) setTimeout(() => connect(failures + 1), Math.min(500 * 2 ** failures, 15000));
  };
}

export function listen() {
  if (!shell.dataset.company || !document.querySelector("#content [data-live]:not(#stopped)")) return;
  connect();
  setInterval(refresh, 60000);
  document.addEventListener("visibilitychange", () => isStale && refresh());
}
