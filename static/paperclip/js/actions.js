// Forms marked `data-act` are sent without leaving the page. A refusal keeps what was typed.
import { redraw } from "./live.js";
import { headers, on, shell, toast } from "./page.js";

const draftKey = (box) => `draft ${location.pathname} ${box.name}`;

export async function send(url, body) {
  try {
    return await (await fetch(url, { method: "POST", body, headers })).json();
  } catch {
    return { error: shell.dataset.offline };
  }
}

on("submit", "form[data-act]", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.ask && !confirm(form.dataset.ask))) return;
  form.ariaBusy = "true";
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const sent = new FormData(form, event.submitter);
  const answer = await send(url, sent);
  form.ariaBusy = null;
  if (answer.error) {
    if (form.matches("[data-on-change]")) form.reset();
    return toast(answer.error, "red", form.querySelector("[data-errors]") ?? undefined);
  }
  document.getElementById("toasts").replaceChildren();
  const drafts = [...form.querySelectorAll("[data-draft]")];
  const typedSince = drafts.map((box) => box.value.replace(sent.get(box.name), ""));
  form.reset();
  drafts.forEach((box, at) => sessionStorage.setItem(draftKey(box), (box.value = typedSince[at])));
  if (answer.location) return location.assign(answer.location);
  form.closest(".menu")?.removeAttribute("open");
  if (answer.message) toast(answer.message, "green");
  redraw();
});

on("change", "form[data-on-change] select", (select) => select.form.requestSubmit());

on("input", "[data-draft]", (box) => sessionStorage.setItem(draftKey(box), box.value));
for (const box of document.querySelectorAll("[data-draft]")) box.value ||= sessionStorage.getItem(draftKey(box)) ?? "";

on("formdata", "form[method=post]", (form, event) => event.formData.set("_company", shell.dataset.company));
