// Typing @ in a message offers the company's agents.
import { element, findOptions, on } from "./page.js";

const list = element("div", { className: "suggestions", id: "suggestions", role: "listbox" });
const typedName = (box) => box.value.slice(0, box.selectionStart).match(/(?<![\w.])@([^@\s]{0,40})$/)?.[1];

function highlight(box, index) {
  const options = [...list.children];
  options.forEach((each, at) => (each.ariaSelected = at === (index + options.length) % options.length));
  box.setAttribute("aria-activedescendant", list.querySelector("[aria-selected=true]").id);
}

function close(box) {
  list.remove();
  box.removeAttribute("aria-activedescendant");
}

function choose(box, name) {
  const end = box.selectionStart;
  box.setRangeText(`${name} `, end - (typedName(box) ?? "").length, end, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

on("input", "[data-mentions]", async (box) => {
  const name = typedName(box);
  const found = name === undefined ? [] : await findOptions(box.dataset.mentions, name);
  if (name !== typedName(box)) return;
  if (!found.length) return close(box);
  const option = ({ id, text }) => {
    const onmousedown = (event) => (event.preventDefault(), choose(box, text));
    return element("div", { id: `suggestion-${id}`, role: "option", onmousedown }, text);
  };
  list.replaceChildren(...found.slice(0, 6).map(option));
  list.ariaLabel = box.ariaLabel;
  box.after(list);
  highlight(box, 0);
});

on("keydown", "[data-mentions]", (box, event) => {
  if (!list.isConnected || event.isComposing) return;
  const at = [...list.children].findIndex((each) => each.ariaSelected === "true");
  if (event.key === "ArrowDown") highlight(box, at + 1);
  else if (event.key === "ArrowUp") highlight(box, at - 1);
  else if (["Enter", "Tab"].includes(event.key)) choose(box, list.children[at].textContent);
  else if (event.key === "Escape") close(box);
  else return;
  event.preventDefault();
});

on("focusout", "[data-mentions]", close);
