/** Builds an element. Strings become text nodes; nothing on this page is ever parsed as HTML. */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Number.POSITIVE_INFINITY).filter(Boolean));
  return element;
}

const drawn = new WeakMap();

/** Shows one element per item, and redraws only those whose item changed, so that open menus and focus survive. */
export function reconcile(parent, items, draw) {
  const old = new Map([...parent.children].map((child) => [drawn.get(child), child]));
  const wanted = items.map((item) => {
    const key = JSON.stringify(item);
    const element = old.get(key) ?? draw(item);
    drawn.set(element, key);
    return element;
  });
  for (const child of old.values()) if (!wanted.includes(child)) child.remove();
  for (const [index, element] of wanted.entries()) {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  }
}
