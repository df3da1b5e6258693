// The list of cases, and the form that saves one. What people typed is only ever set as text.
export function render({model, el}) {
  el.innerHTML = `<nav></nav><dialog><form autocomplete="off">
    <h2 class="wide"></h2>
    <label class="wide">Name<input class="bk-input" name="name" required maxlength="${model.longest[0]}"></label>
    <label>First day<input class="bk-input" name="start" type="date" required></label>
    <label>Last day<input class="bk-input" name="end" type="date" required></label>
    <label>Stations of the area<select class="bk-input" name="area"></select></label>
    <label><span class="unit"></span><input class="bk-input" name="threshold" type="number" step="any"></label>
    <label class="wide">And these stations, by id or name. Without an area or any here, all count.
      <textarea class="bk-input" name="stations" rows="2"></textarea></label>
    <label class="wide">Notes<textarea class="bk-input" name="notes" rows="6" maxlength="${model.longest[1]}"></textarea></label>
    <p class="refusal wide" role="alert"></p>
    <footer class="wide">
      <button type="button" class="delete"></button>
      <button type="button" class="cancel">Cancel</button><button class="save">Save</button>
    </footer>
  </form></dialog>`
  const [nav, dialog, form, refusal, remove] =
    ["nav", "dialog", "form", ".refusal", ".delete"].map((part) => el.querySelector(part))
  const send = sender(model)

  nav.onclick = (event) => {
    const asked = {...event.target.closest("button")?.dataset}
    if (asked.open ?? asked.edit) send(asked)
  }
  const fill = () => {
    const {title, values, areas, unit, usual, saved, fault} = model.form
    refusal.textContent = fault ?? ""
    if (fault) return
    if (!values) return dialog.close()
    form.querySelector("h2").textContent = title
    form.querySelector(".unit").textContent = unit
    form.elements.threshold.placeholder = usual
    form.elements.area.replaceChildren(new Option("No area", ""), ...areas.map((name) => new Option(name, name)))
    for (const [name, value] of Object.entries(values)) form.elements[name].value = value
    Object.assign(remove, {hidden: !saved, textContent: "Delete"})
    dialog.showModal()
  }
  form.onsubmit = (event) => {
    event.preventDefault()
    send({save: Object.fromEntries(new FormData(form))})
  }
  form.querySelector(".cancel").onclick = () => dialog.close()
  remove.onclick = () => {
    if (remove.textContent == "Delete") remove.textContent = "Delete it and its notes for good"
    else send({delete: true})
  }
  const show = () => { nav.innerHTML = model.html }
  model.on("html", show)
  model.on("form", fill)
  show()
}
