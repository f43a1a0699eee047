export const shell = document.getElementById("page");

// Every request names this tab's company, since another tab may have switched to another.
export const headers = { "X-Live": "1", "X-Company": shell.dataset.company };

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function toast(text, tone, place = document.getElementById("toasts")) {
  const note = element("div", { className: "notice", onclick: () => note.remove() }, element("p", {}, text));
  note.dataset.tone = tone;
  place.replaceChildren(note);
  if (tone !== "red") setTimeout(() => note.remove(), 5000);
}

export async function findOptions(url, words) {
  const reply = await fetch(`${url}?q=${encodeURIComponent(words)}`, { headers });
  return (await reply.json()).options;
}
