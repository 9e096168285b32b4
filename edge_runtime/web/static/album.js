// The pages work without this. It adds keys, confirmations, range selection, the live slider and the scan's progress.

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("select, input:not([type=checkbox])")) return;
  document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const boxes = [...document.querySelectorAll(".face input")];
let last = 0;
boxes.forEach((box, place) =>
  box.addEventListener("click", (event) => {
    if (event.shiftKey) {
      for (const other of boxes.slice(Math.min(last, place), Math.max(last, place) + 1)) other.checked = box.checked;
    }
    last = place;
    document.getElementById("selected").textContent = boxes.filter((each) => each.checked).length;
  }),
);

// One picture is asked for at a time, so that a dragged slider never builds a queue.
const ageing = document.getElementById("ageing");
if (ageing) {
  const [picture, output, note] = ["img", "output", "small"].map((tag) => ageing.querySelector(tag));
  let asked;
  const show = () => {
    output.value = ageing.age.value;
    if (!picture.complete || asked === ageing.age.value) return;
    picture.src = `${ageing.action}?age=${(asked = ageing.age.value)}`;
    picture.hidden = false;
  };
  ageing.parentElement.ontoggle = ageing.oninput = picture.onload = show;
  picture.onerror = () => {
    picture.hidden = true;
    note.textContent = "The photo is out of reach, or the face is turned too far aside.";
  };
}

const scan = document.getElementById("scan");
async function showProgress() {
  const { folder, done, total } = await (await fetch("/progress")).json();
  const [bar, text] = scan.children;
  const running = folder !== undefined;
  if (running) scan.hidden = false;
  bar.hidden = !running;
  if (done < total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  if (!running) text.textContent = "The scan has finished. Reload the page to see what is new.";
  else text.textContent = done < total ? `${done} of ${total} photos` : total ? "Grouping faces" : "Looking for photos";
  setTimeout(showProgress, running ? 500 : 2000);
}
showProgress();
