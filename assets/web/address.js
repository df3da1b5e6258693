// Keep the address bar and the theme in step with the page. A step in time adds no history.
export function render({model}) {
  const show = () => {
    history.replaceState(null, "", location.pathname + model.search)
    document.documentElement.dataset.look = model.look
    document.documentElement.dataset.drawn = model.drawn
    document.body.ariaBusy = model.drawn !== model.search
  }
  model.on(["search", "look", "drawn"], show)
  show()
  // A clicked control gives up the focus, so that the arrow keys and space go on stepping in time.
  document.addEventListener("click", (event) => {
    if (event.detail) event.composedPath()[0].closest?.("button")?.blur()
  })
}
