// Send a dropped clip, wait for its analysis, and open it.
import { $, ask } from "./page.js";

let file;
function offer(chosen) {
  if (!(file = chosen)) return;
  $("#drop-name").textContent = file.name;
  $("#drop").showModal();
}

$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => offer(target.files[0]);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  offer(event.dataTransfer.files[0]);
});

$("#drop-go").onclick = async ({ target }) => {
  target.disabled = true;
  try {
    const query = new URLSearchParams({ name: file.name, sport: $("#drop-sport").value });
    $("#drop-state").textContent = "Copying…";
    const { id } = await (await ask(`/drops?${query}`, { method: "POST", body: file })).json();
    for (;;) {
      const { state, address } = await (await ask(`/drops/${id}`)).json();
      if (address) return location.assign(address);
      $("#drop-state").textContent = `${state}…`;
      await new Promise((resolve) => setTimeout(resolve, 500));
    }
  } catch (error) {
    $("#drop-state").textContent = error.message;
  } finally {
    target.disabled = false;
  }
};
