// Save the card around this button as a PNG, just as it is zoomed, with its caption beneath.
const SCALE = 2
const around = (node) => node.parentElement ?? node.getRootNode().host
const inside = (node, card) => node && (node === card || inside(around(node), card))

const spelt = (style) => Array.from(style, (name) => `${name}:${style.getPropertyValue(name)}`).join(";")

function pseudo(node, which) {
  const style = getComputedStyle(node, which), text = style.content.match(/^"(.*)"$/s)?.[1]
  if (text === undefined) return ""
  return Object.assign(document.createElement("span"), {textContent: text, style: spelt(style)})
}

// A copy that needs no style sheet and no shadow root, so that an SVG image can hold it.
function flattened(node, frame, scrolled = 0) {
  if (node.nodeType === Node.TEXT_NODE) return node.cloneNode()
  if (!(node instanceof Element)) return ""
  const style = getComputedStyle(node)
  if (style.display === "none") return ""
  const copy = node instanceof HTMLCanvasElement
    ? Object.assign(new Image(), {src: node.toDataURL()}) : node.cloneNode()
  copy.style.cssText = spelt(style)
  const {top, bottom, height} = node.getBoundingClientRect()
  if (height && (top > frame.bottom || bottom < frame.top)) return copy  // scrolled out of sight
  if (style.getPropertyValue("--unpictured")) copy.style.visibility = "hidden"
  if (/auto|scroll/.test(style.overflow)) copy.style.overflow = "hidden"
  if (style.position === "sticky") copy.style.translate = `0 ${scrolled}px`
  if (node instanceof HTMLInputElement) copy.setAttribute("value", node.value)
  if (node instanceof HTMLOptionElement) copy.toggleAttribute("selected", node.selected)
  const children = node.assignedNodes?.() ?? (node.shadowRoot ?? node).childNodes
  const copies = Array.from(children, (child) => flattened(child, frame, node.scrollTop || scrolled))
  copy.append(pseudo(node, "::before"), ...copies, pseudo(node, "::after"))
  if (node.scrollTop) for (const child of copy.children) child.style.translate = `0 ${-node.scrollTop}px`
  return copy
}

// Bokeh paints at the screen's density, which is too coarse for a slide.
async function sharply(card, take) {
  const plots = [...Bokeh.index.query((view) => view.canvas_view && inside(view.el, card))]
  const repaint = async () => {
    for (const plot of plots) {
      plot.canvas_view.resize()
      plot.request_repaint()
    }
    await Promise.all(plots.map((plot) => plot.ready))
    await new Promise(requestAnimationFrame)
  }
  const own = Object.getOwnPropertyDescriptor(window, "devicePixelRatio")
  Object.defineProperty(window, "devicePixelRatio", {value: SCALE, configurable: true})
  try {
    await repaint()
    return take()
  } finally {
    Object.defineProperty(window, "devicePixelRatio", own)
    repaint()
  }
}

async function picture(card, caption) {
  const sheet = document.createElement("div"), width = card.offsetWidth
  caption.style.width = `${width}px`
  const height = card.offsetHeight + caption.offsetHeight
  const copies = () => [card, caption].map((part) => flattened(part, part.getBoundingClientRect()))
  sheet.append(...await sharply(card, copies))
  for (const part of sheet.children) {
    Object.assign(part.style, {position: "relative", inset: 0, margin: 0, borderRadius: 0})
  }
  sheet.style.background = sheet.firstChild.style.borderColor = sheet.lastChild.style.backgroundColor
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width * SCALE}" height="${height * SCALE}"
    viewBox="0 0 ${width} ${height}"><foreignObject width="${width}" height="${height}">
    ${new XMLSerializer().serializeToString(sheet)}</foreignObject></svg>`
  const image = Object.assign(new Image(), {src: `data:image/svg+xml,${encodeURIComponent(svg)}`})
  await image.decode()
  const canvas = new OffscreenCanvas(image.width, image.height)
  canvas.getContext("2d").drawImage(image, 0, 0)
  return canvas.convertToBlob()
}

export function render({model, el}) {
  el.innerHTML = `<button title="Save as an image" aria-label="Save as PNG">
    <svg viewBox="0 0 24 24"><path d="M12 4v12m-5-5 5 5 5-5M5 20h14"/></svg>PNG</button>`
  const button = el.firstChild
  button.onclick = async () => {
    let card = el
    while (!card.classList.contains("card")) card = around(card)
    if (card.classList.contains("row")) card = around(card)  // the rows share one time axis
    const caption = Object.assign(document.createElement("footer"), {innerHTML: model.caption})
    el.append(caption)
    button.disabled = true
    try {
      const href = URL.createObjectURL(await picture(card, caption))
      Object.assign(document.createElement("a"), {href, download: model.filename}).click()
      setTimeout(() => URL.revokeObjectURL(href), 60_000)
    } finally {
      caption.remove()
      button.disabled = false
    }
  }
}
