// The form for a monitor's file. The file's name and the server's answer are only ever text.
const list = (id, values) =>
  `<datalist id="${id}">${values.map((value) => `<option value="${value}">`).join("")}</datalist>`
const ZONES = ["UTC", "UTC-5", "UTC-6", "UTC-7", "UTC-8", ...Intl.supportedValuesOf("timeZone")]

export function render({model, el}) {
  el.innerHTML = `<form autocomplete="off">
    <label class="drop">
      <input type="file" aria-label="Monitor's file">
      <svg viewBox="0 0 24 24"><path d="M12 16V4m-5 5 5-5 5 5M4 15v5h16v-5"/></svg>
      <b>Drop a CSV here, or choose one</b>
      <small>Up to ${model.most_bytes / 1e6} MB</small>
    </label>
    <label>Station<input class="bk-input" name="station" placeholder="Twisp E-BAM"></label>
    <label>Position<input class="bk-input" name="position" placeholder="48.36, -120.12"></label>
    <label>Variable<select class="bk-input" name="variable"></select></label>
    <label>Unit<input class="bk-input" name="units" list="units" placeholder="As in the file"></label>
    <label class="wide">Time zone
      <input class="bk-input" name="timezone" list="zones" placeholder="As in the file, or such as UTC-8">
    </label>
    <label>Times mark<select class="bk-input" name="stamp">
      <option value="">As in the file, or start</option>
      <option value="start">Start of the hour</option><option value="end">End of the hour</option>
    </select></label>
    <label>Dates<select class="bk-input" name="date-order">
      <option value="">As in the file</option>
      <option value="mdy">Month first</option><option value="dmy">Day first</option>
    </select></label>
    <button class="add wide" disabled>Add to the workspace</button>
    <div class="answer wide" role="status" hidden>
      <h3></h3><p></p><button type="button">Show this station</button>
    </div>
    ${list("units", ["ug/m3", "mg/m3", "ppb", "ppm"])}${list("zones", ZONES)}
  </form>`
  const [form, drop, picker, add, answer] =
    ["form", ".drop", "[type=file]", ".add", ".answer"].map((part) => el.querySelector(part))
  const fields = [...form.querySelectorAll("[name]")]
  form.variable.append(...Object.entries(model.variables).map(([name, text]) => new Option(text, name)))
  const send = sender(model)
  let file = null

  const say = ({text, fault, show}) => {
    answer.hidden = !text
    answer.classList.toggle("refused", !show)
    answer.querySelector("h3").textContent = show ? "Added" : "Nothing was added"
    answer.querySelector("p").textContent = text ?? ""
    answer.querySelector("button").hidden = !show
    for (const field of fields) field.ariaInvalid = Boolean(fault?.includes(field.name))
    add.disabled = !file
    add.textContent = "Add to the workspace"
    answer.scrollIntoView({block: "nearest"})
  }
  const take = (files) => {
    if (!files.length) return
    const [chosen] = files
    const text = files.length > 1 ? "Drop one file at a time."
      : chosen.size > model.most_bytes ? model.too_large : ""
    file = text ? null : chosen
    drop.classList.toggle("filled", Boolean(file))
    drop.querySelector("b").textContent = chosen.name
    drop.querySelector("small").textContent = `${Math.ceil(chosen.size / 1e3).toLocaleString("en")} kB`
    picker.value = ""
    say({text})
  }
  // Anywhere on the tab, since a browser would else leave the page for a file that misses.
  const drag = (event) => {
    if (!el.checkVisibility() || !event.dataTransfer.types.includes("Files")) return
    event.preventDefault()
    drop.classList.toggle("over", event.type === "dragover")
    if (event.type === "drop") take(event.dataTransfer.files)
  }

  for (const kind of ["dragover", "dragleave", "drop"]) document.addEventListener(kind, drag)
  picker.onchange = () => take(picker.files)
  form.onsubmit = (event) => {
    event.preventDefault()
    Object.assign(add, {disabled: true, textContent: "Adding…"})
    answer.hidden = true
    const reader = new FileReader()
    reader.onerror = () => say({text: "The file has changed or gone. Drop it again."})
    reader.onload = () => send({
      ...Object.fromEntries(new FormData(form)),
      name: file.name,
      content: reader.result.slice(reader.result.lastIndexOf(",") + 1),
    })
    reader.readAsDataURL(file)
  }
  answer.querySelector("button").onclick = () => send({show: true})
  model.on("answer", () => say(model.answer))
}
