// Copy a link to this very view, and switch the AQI's colours.
const shownMap = () => [...Bokeh.index.query(
  ({model, el}) => model.type === "Figure" && model.tags.length === 4 && el.checkVisibility(),
)][0]?.model

// The server does not know how a map is zoomed, so only a copied link holds that.
function zoom() {
  const map = shownMap()
  if (!map) return ""
  const {x_range: x, y_range: y, tags: [left, bottom, right, top]} = map
  const view = [(x.start + x.end) / 2, (y.start + y.end) / 2, x.end - x.start]
  const whole = Math.max(right - left, (top - bottom) * view[2] / (y.end - y.start))
  const fitted = [(left + right) / 2, (bottom + top) / 2, whole]
  const moved = view.some((value, i) => Math.abs(value - fitted[i]) > whole / 200)
  return moved ? `&zoom=${view.map(Math.round)}` : ""
}

function restoreZoom() {
  const opened = new URL(performance.getEntriesByType("navigation")[0].name)
  const [x, y, width] = (opened.searchParams.get("zoom") ?? "").split(",").map(Number)
  if (!(width > 0) || !Number.isFinite(x + y + width)) return
  const waiting = setInterval(() => {
    if (document.body.ariaBusy !== "false") return
    clearInterval(waiting)
    setTimeout(() => {  // once it has been fitted into its frame
      const map = shownMap()
      if (!map) return
      const height = width * map.inner_height / map.inner_width
      map.x_range.setv({start: x - width / 2, end: x + width / 2})
      map.y_range.setv({start: y - height / 2, end: y + height / 2})
    }, 300)
  }, 100)
}

export function render({model, el}) {
  el.innerHTML = `<button aria-label="Colour-vision palette" title="AQI colours for colour-vision deficiency">
      <svg viewBox="0 0 24 24"><path d="M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12z"/><circle cx="12" cy="12" r="3"/></svg>
    </button><button aria-label="Copy link" title="Copy a link to this view">
      <svg viewBox="0 0 24 24"><path d="M10 14a4 4 0 0 0 6 0l4-4a4.2 4.2 0 0 0-6-6l-1 1M14 10a4 4 0 0 0-6 0l-4 4a4.2 4.2 0 0 0 6 6l1-1"/></svg>
    </button><span aria-live="polite"></span>`
  const [palette, copy, status] = el.children
  const send = sender(model)
  let fading
  const say = (text) => {
    status.textContent = text
    clearTimeout(fading)
    fading = setTimeout(() => { status.textContent = "" }, 2500)
  }
  const show = () => { palette.ariaPressed = model.assist }
  palette.onclick = () => {
    say(model.assist ? "Standard AQI colours" : "AQI colours for colour-vision deficiency")
    send({assist: !model.assist})
  }
  copy.onclick = async () => {
    const link = location.origin + location.pathname + (model.search || location.search) + zoom()
    try {
      await navigator.clipboard.writeText(link)
      say("Link copied")
    } catch {
      prompt("Copy this link", link)
    }
  }
  model.on("assist", show)
  show()
  restoreZoom()
}
