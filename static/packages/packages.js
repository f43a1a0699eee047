// Uploads start when a file is chosen, a preview follows its form, and an import shows how far it is.
const shell = document.getElementById("page");
const headers = { "X-Live": "1", "X-Company": shell.dataset.company };
const isLitter = (file) => /(^|\/)(\.git|node_modules)\//.test(file.webkitRelativePath);

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(reader.result.slice(reader.result.indexOf(",") + 1 || Infinity)),
      onerror: reject,
    });
    reader.readAsDataURL(file);
  });

// A form would send a folder's files without their paths, so they go as one JSON file.
async function packed(files) {
  const entries = [];
  for (const file of files) entries.push([file.webkitRelativePath, { encoding: "base64", data: await base64(file) }]);
  const transfer = new DataTransfer();
  transfer.items.add(new File([JSON.stringify(Object.fromEntries(entries))], "folder.json"));
  return transfer.files;
}

for (const form of document.querySelectorAll("form[data-upload]")) {
  const upload = async (event) => {
    event.stopPropagation(); // Unfold's own handler fails on a file input that it did not draw
    const input = event.target;
    const files = [...input.files].filter((file) => !isLitter(file));
    const size = files.reduce((sum, file) => sum + file.size, 0) * (input.webkitdirectory ? 1.4 : 1);
    if (size > form.dataset.upload) return (form.querySelector("[data-errors]").textContent = form.dataset.tooLarge);
    if (input.webkitdirectory) form.querySelector("[name=folder]").files = await packed(files);
    form.requestSubmit();
    form.reset(); // so that the same file, once corrected, can be chosen again
  };
  form.addEventListener("change", upload, { capture: true });
}

const planning = document.querySelector("form[data-plan]");
let newest = 0;

planning?.addEventListener("change", async () => {
  const turn = ++newest;
  const query = new URLSearchParams(new FormData(planning));
  for (const name of ["csrfmiddlewaretoken", "_company"]) query.delete(name);
  query.set("draft", planning.dataset.plan);
  history.replaceState(null, "", `?${query}`);
  const page = await (await fetch(location.href, { headers })).text();
  const fresh = new DOMParser().parseFromString(page, "text/html");
  if (turn !== newest || !fresh.getElementById("plan")) return;
  document.getElementById("plan").replaceWith(fresh.getElementById("plan"));
  planning.querySelector("#submit button").disabled = fresh.querySelector("#submit button").disabled;
});

planning?.addEventListener("submit", async () => {
  const line = planning.querySelector(".progress-line");
  line.hidden = false;
  do {
    await new Promise((resume) => setTimeout(resume, 300));
    const reply = await fetch(planning.dataset.progress, { headers }).catch(() => null);
    const { done, total } = reply?.ok ? await reply.json() : {};
    if (total) {
      Object.assign(line.firstElementChild, { max: total, value: done });
      line.lastElementChild.textContent = `${done.toLocaleString()} / ${total.toLocaleString()}`;
    }
  } while (planning.ariaBusy);
  line.hidden = true;
});
