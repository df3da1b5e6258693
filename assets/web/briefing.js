// The Briefing button and its window. All that the server sends is only ever text.
const FILES = [
  [".zip", "Everything", "ZIP"], [".png", "Slides", "PNG"], [".pdf", "Document", "PDF"],
  [".html", "Web page", "HTML"], [".csv", "Table", "CSV"], [".gif", "Animation", "GIF"],
]
const made = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

function save(name, base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))
  const href = URL.createObjectURL(new Blob([bytes]))
  made("a", {href, download: name}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

export function render({model, el}) {
  el.innerHTML = `<button class="open">Briefing</button>
  <dialog aria-label="Briefing">
    <header><div><h2>Briefing</h2><p></p></div><button class="close" aria-label="Close">×</button></header>
    <main><div class="slides"></div><ul></ul></main>
    <aside>
      <label>Your note, on a slide of its own<textarea maxlength="4000"></textarea></label>
      <button class="again">Add the note</button>
      <div class="downloads" role="group" aria-label="Downloads"></div>
      <div class="doing" hidden><span></span><progress></progress><button>Cancel</button></div>
      <p class="fault" role="alert"></p>
      <details><summary>The same from the command line</summary><code></code></details>
    </aside>
  </dialog>`
  const $ = (part) => el.querySelector(part)
  const send = sender(model)
  let turn = 0, built = false, builtNote = ""

  const show = (doing = "") => {
    const stale = !built || $("textarea").value !== builtNote
    $(".doing").hidden = !doing
    $(".doing span").textContent = doing
    $("dialog").ariaBusy = Boolean(doing)
    $(".again").textContent = built ? "Add the note" : "Build"
    $(".again").disabled = Boolean(doing) || !stale
    // No file may lack what has been typed.
    for (const button of el.querySelectorAll(".downloads button, .slides button")) {
      button.disabled = Boolean(doing) || stale
    }
  }
  const ask = (request, doing) => {
    turn = send(request)
    $(".fault").textContent = ""
    $("progress").value = 0
    show(doing)
  }
  const build = () => {
    built = false
    builtNote = $("textarea").value
    ask({note: builtNote}, "Building…")
  }
  const present = ({title, subtitle, slides, omitted, command}) => {
    built = true
    $("h2").textContent = title
    $("header p").textContent = subtitle
    $("code").textContent = command
    $("ul").replaceChildren(...omitted.map((text) => made("li", {}, `Left out. ${text}`)))
    $(".slides").replaceChildren(...slides.map(([alt, image], file) => made(
      "button", {title: "Save this slide", onclick: () => ask({file}, "Saving…")},
      made("img", {alt, src: `data:image/webp;base64,${image}`}),
    )))
  }

  $(".downloads").append(...FILES.map(([file, name, kind]) => made(
    "button", {onclick: () => ask({file}, `Making the ${kind}…`)}, name, " ", made("small", {}, kind),
  )))
  $(".open").onclick = () => {
    for (const part of [".slides", "ul", "header p"]) $(part).replaceChildren()
    $("dialog").showModal()
    build()
  }
  $(".again").onclick = build
  $("textarea").oninput = () => show($(".doing span").textContent)
  $(".close").onclick = () => $("dialog").close()
  $("dialog").onclose = () => ask({closed: true})
  $(".doing button").onclick = () => ask({})
  $("dialog").onkeydown = (event) => event.stopPropagation()  // or the maps behind would play
  model.on("fraction", () => { $("progress").value = model.fraction })
  model.on("ready", () => { $(".open").disabled = !model.ready })
  $(".open").disabled = !model.ready
  model.on("msg:custom", (answer) => {
    if (answer.turn !== turn) return
    if (answer.fault) $(".fault").textContent = answer.fault
    if (answer.slides) present(answer)
    if (answer.content) save(answer.name, answer.content)
    show()
  })
}
