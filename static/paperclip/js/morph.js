// Makes a part of the page match a fresh copy, keeping focus, scroll and whatever is being typed.

function isEdited(control) {
  if (control.options) {
    const first = Math.max([...control.options].findIndex((option) => option.defaultSelected), 0);
    return control.selectedIndex !== first;
  }
  if (["checkbox", "radio"].includes(control.type)) return control.checked !== control.defaultChecked;
  return control.matches("input, textarea") && control.value !== control.defaultValue;
}

const key = (node) => node.getAttribute?.("id") ?? "";

export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  if (old.matches("[data-keep]") || (old.matches("form") && [...old.elements].some(isEdited))) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const wanted = new Set([...fresh.children].map(key));
  const keyed = new Map();
  for (const child of [...old.children].filter(key)) {
    if (wanted.has(key(child))) keyed.set(key(child), child);
    else child.remove();
  }
  let at = old.firstChild;
  const dropNext = () => ([at] = [at.nextSibling, at.remove()]);
  for (const child of [...fresh.childNodes]) {
    const isAlike = at && !key(at) && at.nodeName === child.nodeName;
    const match = key(child) ? keyed.get(key(child)) : isAlike && at;
    if (match) while (at && at !== match && !key(at)) dropNext();
    if (match && match === at) at = at.nextSibling;
    else old.insertBefore(match || child, at);
    if (match) morph(match, child);
  }
  while (at) dropNext();
}
