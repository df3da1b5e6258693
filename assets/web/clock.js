// The "as of" banner. Its times are local text, which the server turns back into UTC.
export function render({model, el}) {
  const steps = {"−1 day": -24, "−6 h": -6, "+6 h": 6, "+1 day": 24}
  el.innerHTML = `<div role="status">
    <svg viewBox="0 0 24 24"><circle cx="12" cy="12" r="9"/><path d="M12 7v5l-3 3"/></svg>
    <b></b><span>Later runs and observations are hidden in every tab.</span>
    <input type="datetime-local" step="3600" max="2999-12-31T23:00" aria-label="As of"><small></small>
    ${Object.keys(steps).map((text) => `<button>${text}</button>`).join("")}
    <button class="off">Back to now</button>
  </div>`
  const [label, field, zone] = ["b", "input", "small"].map((part) => el.querySelector(part))
  const send = sender(model)
  const show = () => {
    label.textContent = `As of ${model.label}`
    field.value = model.local
    zone.textContent = model.zone
  }
  for (const button of el.querySelectorAll("button")) {
    button.onclick = () => {
      const hours = steps[button.textContent], from = Date.parse(`${field.value || model.local}Z`)
      if (hours) field.value = new Date(from + hours * 3600e3).toISOString().slice(0, 16)
      send({local: hours ? field.value : ""})
    }
  }
  // Not while a year is half typed.
  field.onchange = () => field.value >= "1900" && field.value.length == 16 && send({local: field.value})
  model.on(["label", "local", "zone"], show)
  show()
}
