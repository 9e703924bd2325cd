// The list, the pictures and the player, and corrections to what is being watched.
import { $, correct, fill, renew, toast } from "./page.js";
import { Player } from "./player.js";

const CORNERS = ["far left", "far right", "near left", "near right"];
const STEP_S = 3;
const KEYS = {
  ArrowUp: "previous", ArrowDown: "next", ArrowLeft: "back", ArrowRight: "forward", " ": "toggle",
  "[": "earlier", "]": "later", Enter: "confirm", u: "undo", p: "playlist", d: "drawing",
};

const made = []; // The ids of this page's corrections.
let current, corners, cardRequest;

const player = new Player($("#canvas"), showState, () => $("#playlist").checked && actions.next());

function notice(text) {
  Object.assign($("#notice"), { textContent: text, hidden: !text });
}

function showState() {
  $("#toggle").textContent = player.playing ? "Pause" : "Play";
  Object.assign($("#scrub"), { max: Math.max(0, player.frames.length - 1), value: player.index });
  $("#time").textContent = player.time === undefined ? "" : `${player.time.toFixed(2)} s`;
}

function mark() {
  for (const element of document.querySelectorAll("[data-video]")) {
    const same = ["video", "time", "track"].every((name) => element.dataset[name] === String(current?.[name]));
    element.classList.toggle("current", same);
  }
}

function watch(moment, pauseAt) {
  [current, corners] = [{ track: "", ...moment }, undefined];
  $("#canvas").classList.remove("picking");
  notice("");
  player.load({ ...current, drawn: $("#drawn").checked }, pauseAt).catch((error) => {
    if (error.name !== "AbortError") player.pause(), notice(error.message);
  });
  mark();
  cardRequest?.abort();
  cardRequest = new AbortController();
  $("#card").inert = true; // Its fields are still those of the last row.
  const filled = fill("#card", `/card?${new URLSearchParams(current)}`, { signal: cardRequest.signal });
  return filled.then(() => ($("#card").inert = false));
}

function choose(row) {
  row?.scrollIntoView({ block: "nearest" });
  return row && watch(row.dataset);
}

const showCharts = () => $(".problem") || fill("#charts", `/charts${location.search}`).then(mark);

async function showChange(moment) {
  const scrolled = $(".scroll").scrollTop;
  await renew("#list");
  $(".scroll").scrollTop = scrolled;
  await Promise.all([watch(moment, player.time), showCharts()]);
}

async function amend(kind, values, { time = current.time, side = $("#labels")?.dataset.side, then = time } = {}) {
  made.push(await correct({ kind, values, video: current.video, time_s: time, side }));
  toast("Saved. Press U to undo.");
  await showChange({ ...current, time: then });
}

const shifted = (start) => watch({ ...current, start, end: start + STEP_S });

const actions = {
  previous: () => choose($("tr.current")?.previousElementSibling),
  async next() {
    const row = $("tr.current") ? $("tr.current").nextElementSibling : $("tr[data-video]");
    if (row || !$("#next-page")) return choose(row);
    history.pushState(null, "", $("#next-page").href);
    await renew("#list");
    return choose($("tr[data-video]"));
  },
  toggle: () => (player.playing ? player.pause() : current ? player.play() : actions.next()),
  back: () => player.step(-1),
  forward: () => player.step(1),
  earlier: () => current && shifted(Math.max(0, current.start - STEP_S)),
  later: () => current && shifted(player.complete && player.frames.length ? player.frames.at(-1).time : +current.end),
  playlist: () => $("#playlist").click(),
  drawing: () => $("#drawn").click(),
  async confirm() {
    if (!$("#labels [data-label]") || $("#card").inert) return;
    const fields = [...document.querySelectorAll("[data-label]")].filter((field) => field.value);
    const following = { ...$("tr.current")?.nextElementSibling?.dataset };
    await amend("label", Object.fromEntries(fields.map((field) => [field.dataset.label, field.value])));
    if (following.video) await watch(following);
  },
  move: () => amend("move", { time_s: player.time }, { then: player.time }),
  remove: () => amend("delete"),
  add: ({ side }) => amend("add", side ? { hitter: side } : {}, { time: player.time, side }),
  corners() {
    player.pause();
    corners = [];
    $("#canvas").classList.add("picking");
    notice(`Click the ${CORNERS[0]} outer corner.`);
  },
  async undo() {
    if (!made.length) return toast("Nothing to undo here. Earlier changes are under Corrections.");
    await correct({ kind: "undo", id: made.pop() });
    toast("Undone.");
    await showChange(current);
  },
};

$("#canvas").onclick = ({ offsetX, offsetY, target }) => {
  if (!corners) return actions.toggle();
  const [x, y] = [offsetX / target.clientWidth, offsetY / target.clientHeight];
  Object.assign(target.getContext("2d"), { fillStyle: "#fde047" }).fillRect(x * target.width - 4, y * target.height - 4, 8, 8);
  if (corners.push([x, y]) < CORNERS.length) return notice(`Click the ${CORNERS[corners.length]} outer corner.`);
  const clicked = corners;
  actions.corners();
  return amend("corners", { corners: clicked }, { time: player.time, side: "", then: current.time });
};

addEventListener("click", ({ target }) => {
  const moment = target.closest("[data-video]");
  if (moment?.closest("#charts")) $(".stage").scrollIntoView({ block: "nearest", behavior: "smooth" });
  if (target.dataset.do) target.blur();
  return moment ? watch(moment.dataset) : actions[target.dataset.do]?.(target.dataset);
});

addEventListener("change", ({ target }) => {
  const { label, was, side } = target.dataset;
  if (label) return amend("label", { [label]: target.value });
  if (was) return amend("name", { name: target.value, was }, { side });
  if (target.type === "checkbox") target.blur();
  if (target.id === "drawn") return current && watch(current, player.time);
  if (target.id === "playlist") return target.checked && !player.playing && actions.next();
  if (target.name === "sport") return location.assign(`/?sport=${target.value}`);
  if (target.matches("#filter select")) target.form.requestSubmit();
});

$("#scrub").oninput = ({ target }) => player.step(target.value - player.index);

$("#filter").onsubmit = async (event) => {
  event.preventDefault();
  document.activeElement.blur();
  history.pushState(null, "", `?${new URLSearchParams([...new FormData(event.target)].filter(([, value]) => value))}`);
  await renew("#list");
  mark();
  await showCharts();
};

addEventListener("popstate", () => location.reload());
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select, button, a") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (KEYS[event.key]) event.preventDefault(), actions[KEYS[event.key]]();
});

showCharts();
const asked = new URLSearchParams(location.search);
if (asked.get("play")) {
  choose($("tr[data-video]")) ?? watch({ video: asked.get("match").replace(/#\d*$/, ""), time: 0, start: 0, end: STEP_S });
}
