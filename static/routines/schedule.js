// Shows only the fields that the chosen kind of schedule needs, and its next dates.
const repeat = document.getElementById("id_repeat");
const preview = document.getElementById("schedule-preview");
let newest = 0;

async function update() {
  const picked = new URLSearchParams({ repeat: repeat.value });
  for (const control of repeat.form.querySelectorAll("[data-for]")) {
    const isNeeded = control.dataset.for.split(" ").includes(repeat.value);
    control.closest(".field").hidden = !isNeeded;
    if (isNeeded && (control.type !== "checkbox" || control.checked)) picked.append(control.name, control.value);
  }
  const turn = ++newest;
  const reply = await fetch(`${preview.dataset.url}?${picked}`);
  const html = await reply.text();
  if (turn === newest && reply.ok && !reply.redirected) preview.innerHTML = html;
}

if (repeat) {
  const panel = repeat.closest(".body");
  panel.append(preview);
  panel.addEventListener("input", update);
  update();
}
