// A card is dragged to another column, or moved with Shift and an arrow key.
import { send } from "./actions.js";
import { redraw } from "./live.js";
import { on, toast } from "./page.js";

let dragged;

async function move(card, lane) {
  if (!card || !lane || lane.contains(card)) return;
  const body = new FormData(document.getElementById("board-form"));
  body.set("status", lane.dataset.status);
  lane.querySelector(".lane-cards").prepend(card);
  card.focus();
  const answer = await send(card.dataset.move, body);
  toast(answer.error ?? answer.message, answer.error ? "red" : "green");
  await redraw();
  document.getElementById(card.id)?.focus();
}

function markOver(over) {
  for (const lane of document.querySelectorAll(".lane")) lane.classList.toggle("over", lane === over);
}

on("dragstart", "[data-move]", (card) => (dragged = card));
on("dragend", "[data-move]", () => markOver((dragged = null)));
on("dragover", ".lane", (lane, event) => dragged && (event.preventDefault(), markOver(lane)));
on("drop", ".lane", (lane, event) => (event.preventDefault(), move(dragged, lane)));

on("keydown", "[data-move]", (card, event) => {
  const side = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
  if (!event.shiftKey || !side) return;
  event.preventDefault();
  move(card, card.closest(".lane")[side]);
});
