// A sheet of the Outlook tab. What is being typed outlives new HTML, and a reload of the page.
const DRAFTS = "trueplume-drafts", AUTHOR = "trueplume-author"

export function render({model, el}) {
  const one = (part) => el.querySelector(part), all = (part) => [...el.querySelectorAll(part)]
  const drafts = JSON.parse(sessionStorage.getItem(DRAFTS) ?? "{}")
  const standing = {}, opened = new Set()  // entries' numbers that the HTML may not have yet
  const post = sender(model)
  let waiting = null, said = {}

  const rows = () => all("tbody[data-seen]")
  const keyOf = (row) => JSON.stringify([row.dataset.date, row.dataset.area])
  const field = (row, name) => row.querySelector(`[name=${name}]`)
  const seenBy = (row) => Math.max(row.dataset.seen, standing[keyOf(row)] ?? 0)
  const draftOf = (row) => ({
    seen: seenBy(row),
    ...drafts[keyOf(row)],
    area: row.dataset.area,
    date: row.dataset.date,
    category: field(row, "category").value,
    action_day: field(row, "action_day").checked,
    note: field(row, "note").value,
  })
  const isOpen = (row) => (drafts[keyOf(row)] ? !drafts[keyOf(row)].clash : !seenBy(row))

  const dress = () => {
    for (const row of rows()) {
      const draft = drafts[keyOf(row)], menu = field(row, "category")
      menu.style.cssText = menu.selectedOptions[0]?.dataset.paint ?? ""
      row.classList.toggle("edited", Boolean(draft))
      row.classList.toggle("opened", opened.has(keyOf(row)))
      row.querySelector(".clash").textContent = draft?.clash ?? ""
      const button = row.querySelector("[data-issue]")
      if (button) button.disabled = Boolean(waiting) || !(draft || isOpen(row))
    }
    const every = one("[data-issue=all]"), count = rows().filter(isOpen).length
    if (every) {
      every.textContent = waiting ? "Issuing…" : count ? `Issue all ${count} open` : "Nothing is open"
      every.disabled = Boolean(waiting) || !count
      sessionStorage.setItem(DRAFTS, JSON.stringify(drafts))
    }
    const status = one("[role=status]")
    if (status) Object.assign(status, {textContent: said.text ?? "", className: said.refused ? "refused" : ""})
  }

  const show = () => {
    const fields = () => all("input:not([type=file]), select, textarea")
    const name = (each) => each.ariaLabel ?? `${all("form").indexOf(each.form)} ${each.name}`
    const focused = fields().find((each) => each.matches(":focus")), top = one(".scroller")?.scrollTop
    const [focus, start, end] = focused ? [name(focused), focused.selectionStart, focused.selectionEnd] : []
    const forms = all("form")
    el.innerHTML = model.html
    all("form").forEach((form, i) => forms[i] && form.replaceWith(forms[i]))
    if (one("[name=author]")) one("[name=author]").value = localStorage.getItem(AUTHOR) ?? ""
    for (const row of rows()) {
      const draft = drafts[keyOf(row)]
      if (!draft || field(row, "note").disabled) continue
      field(row, "category").value = draft.category
      field(row, "action_day").checked = draft.action_day
      field(row, "note").value = draft.note
    }
    dress()
    if (one(".scroller")) one(".scroller").scrollTop = top ?? 0
    const again = fields().find((each) => name(each) === focus)
    again?.focus({preventScroll: true})
    if (start != null) again?.setSelectionRange(start, end)
  }

  const say = (answer) => {
    said = answer
    dress()
  }
  const send = (message, more = {}) => {
    waiting = {...message, ...more}
    post(message)
    say({})
  }
  const issue = (chosen) => {
    const author = one("[name=author]")
    if (waiting) return
    if (author.value.trim()) return send({author: author.value, drafts: chosen.map(draftOf)})
    say({text: "Give your name first.", refused: true})
    author.focus()
  }

  model.on("answer", () => {
    const {answer} = model, sent = waiting
    waiting = null
    answer.rows?.forEach(({seen, clash}, i) => {
      const asSent = sent.drafts[i], key = JSON.stringify([asSent.date, asSent.area])
      const now = drafts[key] ?? asSent
      const typedOn = ["category", "action_day", "note"].some((name) => now[name] !== asSent[name])
      standing[key] = seen
      if (clash || typedOn) drafts[key] = {...now, seen, clash}
      else delete drafts[key]
    })
    if (!answer.refused) sent?.form?.reset()
    if (answer.file) {
      const href = URL.createObjectURL(new Blob([answer.content], {type: "text/csv"}))
      Object.assign(document.createElement("a"), {href, download: answer.file}).click()
    }
    say(answer)
  })

  el.addEventListener("input", ({target}) => {
    const row = target.closest("tbody[data-seen]")
    if (target.name === "author") localStorage.setItem(AUTHOR, target.value)
    if (!row) return
    if (target.name === "category") field(row, "action_day").checked = "over" in target.selectedOptions[0].dataset
    drafts[keyOf(row)] = draftOf(row)
    dress()
  })
  el.addEventListener("keydown", ({key, target, isComposing}) => {
    if (key === "Enter" && target.name === "note" && !isComposing) {
      target.closest("tbody").querySelector("[data-issue]").click()
    }
  })
  el.addEventListener("click", ({target}) => {
    const button = target.closest("button, [data-link]"), row = target.closest("tbody")
    const data = {...button?.dataset}
    if ("link" in data) post({link: data})
    else if ("issue" in data) issue(data.issue ? rows().filter(isOpen) : [row])
    else if ("send" in data && (!data.sure || confirm(data.sure))) send(data)
    else if ("history" in data) {
      if (!opened.delete(keyOf(row))) opened.add(keyOf(row))
      dress()
    }
  })
  el.addEventListener("submit", (event) => {
    event.preventDefault()
    const form = event.target, {file, ...typed} = Object.fromEntries(new FormData(form))
    if (!file) return send(typed, {form})
    if (file.size > form.dataset.most) return say({text: form.dataset.tooLarge, refused: true})
    const reader = new FileReader()
    reader.onerror = () => say({text: "The file has changed or gone. Choose it again.", refused: true})
    reader.onload = () => send({...typed, name: file.name, content: reader.result.split(",").pop()}, {form})
    reader.readAsDataURL(file)
  })
  model.on("html", show)
  show()
}
