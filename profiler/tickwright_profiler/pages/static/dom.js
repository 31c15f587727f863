// Text from the server reaches the page only through textContent, so a name can never be markup.

/**
 * The element of this id. Give its class, such as `HTMLInputElement`, to get that type.
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new TypeError(`The page has no ${kind?.name ?? ""}#${id}.`);
  return /** @type {Kind} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [className]
 * @param {...(Node | string)} children
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Leaves unchanged text alone, so that the user can select it while the page refreshes.
 * @param {Node} node
 * @param {string | number} text
 */
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = String(text ?? "");
}

/**
 * Shows one child for each item, reusing those of the same key, so that clicks and focus survive a refresh.
 * @template Item
 * @template {HTMLElement} Child
 * @param {Element} parent
 * @param {readonly Item[]} items
 * @param {(item: Item) => string | number} keyOf
 * @param {(item: Item) => Child} create
 * @param {(child: Child, item: Item) => void} [update]
 */
export function showList(parent, items, keyOf, create, update = () => {}) {
  const children = /** @type {Child[]} */ ([...parent.children]);
  const old = new Map(children.map((child) => [child.dataset.key ?? "", child]));
  const keys = items.map((item) => String(keyOf(item)));
  for (const [key, child] of old) if (!keys.includes(key)) child.remove();
  items.forEach((item, index) => {
    const child = old.get(keys[index]) ?? create(item);
    child.dataset.key = keys[index];
    update(child, item);
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}
