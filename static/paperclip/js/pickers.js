// A long list shows its first rows, and its search box fetches others in their place.
import { element, findOptions, on } from "./page.js";

on("keydown", "[data-options]", (box, event) => event.key === "Enter" && event.preventDefault());

on("input", "[data-options]", async (box) => {
  const words = box.value;
  const found = await findOptions(box.dataset.options, words);
  if (words !== box.value) return;
  const list = box.nextElementSibling;
  const name = box.dataset.name;
  if (list.matches("[data-links]")) {
    const query = new URLSearchParams(location.search);
    query.delete("p");
    const address = (id) => (query.set(name, id), `?${query}`);
    return list.replaceChildren(...found.map(({ id, text }) => element("a", { href: address(id) }, text)));
  }
  const chosen = [...list.querySelectorAll(":checked, option[value='']")];
  const others = found.filter(({ id }) => !chosen.some((each) => each.value === id));
  if (list.matches("select")) {
    list.replaceChildren(...chosen, ...others.map(({ id, text }) => new Option(text, id)));
    if (words && found.length && !list.form.matches("[data-on-change]")) list.value = found[0].id;
  } else {
    const tick = ({ id, text }) => element("label", {}, element("input", { type: "checkbox", name, value: id }), text);
    list.replaceChildren(...chosen.map((each) => each.closest("label")), ...others.map(tick));
  }
});
