import "./actions.js";
import "./board.js";
import "./log.js";
import "./mentions.js";
import "./pickers.js";
import { listen } from "./live.js";
import { headers, on } from "./page.js";

const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `paperclip_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

// Unfold takes every file input for its own widget, and writes into the nearest text box.
window.fileInputUpdatePath = () => {};

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  if (target.closest("[data-toggle-menu]")) document.body.classList.toggle("menu-open");
  else if (!target.closest(".sidebar")) document.body.classList.remove("menu-open");
});

document.addEventListener("keydown", (event) => {
  const isChord = event.metaKey || event.ctrlKey;
  if (event.key === "Escape") closeMenus(null);
  if (event.key === "Enter" && isChord) event.target.form?.requestSubmit();
  if (isChord || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
});

on("change", "thead [type=checkbox]", (all) => {
  for (const box of all.closest("table").querySelectorAll("tbody .action-select")) box.checked = all.checked;
});

on("click", "a[data-dialog]", async (link, event) => {
  event.preventDefault();
  const dialog = document.querySelector("dialog.sheet");
  const reply = await fetch(link.dataset.dialog, { headers });
  if (!reply.ok || reply.redirected) return location.assign(link.href);
  if (dialog.dataset.from !== link.dataset.dialog) dialog.innerHTML = await reply.text();
  dialog.dataset.from = link.dataset.dialog;
  dialog.showModal();
});
on("click", "details[data-fetch] > summary", async ({ parentElement: details }) => {
  if (!details.open) details.lastElementChild.innerHTML = await (await fetch(details.dataset.fetch, { headers })).text();
});
on("keydown", ".sidebar .search", (form, event) => {
  const stops = [...form.querySelectorAll("input, a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") event.target.blur();
  if (step) (event.preventDefault(), stops[stops.indexOf(event.target) + step]?.focus());
});
on("change", ".attach input", ({ files, nextElementSibling: names }) => (names.textContent = [...files].map(({ name }) => name).join(", ")));
on("reset", "form:has(.attach)", (form) => form.querySelector(".attach input + *").replaceChildren());
on("click", "[data-close]", (button) => button.closest("dialog").close());

document.addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, headers));

listen();
