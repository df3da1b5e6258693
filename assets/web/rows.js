// A table that reports the `data-sort` or `data-station` under a click.
export function render({model, el}) {
  const send = sender(model)
  const mark = () => [...el.querySelectorAll("[data-station]")].filter(
    (row) => row.classList.toggle("chosen", row.dataset.station === model.chosen))[0]
  const show = () => { el.innerHTML = model.html; el.scrollTop = 0; mark() }
  model.on("html", show)
  model.on("chosen", () => mark()?.scrollIntoView({block: "nearest"}))
  el.onclick = ({target}) => {
    const clicked = target.closest("[data-sort], [data-station]")
    if (clicked) send(clicked.dataset)
  }
  show()
}
