// The browser's own date field, which can be typed in and follows the theme.
export function render({model, el}) {
  el.innerHTML = `<label><span></span><input type="date" class="bk-input"></label>`
  el.querySelector("span").textContent = model.label
  const input = el.querySelector("input")
  const show = () => Object.assign(input, {value: model.value, min: model.start, max: model.end})
  input.onchange = () => { if (input.checkValidity()) model.value = input.value }
  model.on(["value", "start", "end"], show)
  show()
}
