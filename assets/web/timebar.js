// The time slider. Arrow keys step, and space plays.
const FRAME_MILLISECONDS = 350

export function render({model, el}) {
  el.innerHTML = `<div class="timebar">
    <button class="play" aria-label="Play" title="Play (space)"></button>
    <button class="back" aria-label="Earlier" title="Earlier (left arrow)">‹</button>
    <button class="on" aria-label="Later" title="Later (right arrow)">›</button>
    <output></output>
    <div class="track"><input type="range" min="0" aria-label="Valid time"><div></div></div>
  </div>`
  const [play, back, on, label, slider, ticks] =
    [".play", ".back", ".on", "output", "input", ".track div"].map((part) => el.querySelector(part))
  let timer = null

  const step = (by) => {
    const count = model.labels.length
    if (count) model.position = (model.position + by + count) % count
  }
  const toggle = () => {
    timer = timer ? clearInterval(timer) : setInterval(() => step(1), FRAME_MILLISECONDS)
    play.classList.toggle("playing", Boolean(timer))
    play.ariaLabel = timer ? "Pause" : "Play"
  }
  const show = () => {
    const last = model.labels.length - 1
    slider.max = last
    slider.value = model.position
    slider.ariaValueText = label.textContent = model.labels[model.position] ?? ""
    for (const control of [play, back, on, slider]) control.disabled = last < 1
    ticks.replaceChildren(...model.ticks.map(([position, text]) => {
      const tick = Object.assign(document.createElement("span"), {textContent: text})
      tick.style.left = `${100 * position / Math.max(last, 1)}%`
      return tick
    }))
  }
  const press = (event) => {
    const action = {ArrowLeft: () => step(-1), ArrowRight: () => step(1), " ": toggle}[event.key]
    const target = event.composedPath()[0]
    const typing = target !== slider && target.matches?.("input, select, textarea")
    const tabbedTo = event.key === " " && target.matches?.("button:focus-visible")
    if (!action || typing || tabbedTo || event.altKey || !el.checkVisibility()) return
    event.preventDefault()
    action()
  }

  play.onclick = toggle
  back.onclick = () => step(-1)
  on.onclick = () => step(1)
  slider.oninput = () => { model.position = Number(slider.value) }
  document.addEventListener("keydown", press)
  model.on(["position", "labels", "ticks"], show)
  model.on("remove", () => {
    clearInterval(timer)
    document.removeEventListener("keydown", press)
  })
  show()
}
