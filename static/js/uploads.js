// Files are sent as the request's body, so that the server can stream them to disk.
import { find, on, showError, visit } from "./dom.js";
import { saved } from "./saving.js";

function send(url, file, dialog) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${url}?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", find("#page").dataset.csrf);
    request.setRequestHeader("X-Version", find("#page").dataset.version);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.upload.onprogress = ({ loaded, total }) => (find("progress", dialog).value = loaded / (total || 1));
    request.onload = request.onerror = () =>
      request.response?.url ? resolve(request.response.url) : reject(request.response?.error ?? find("#page").dataset.failed);
    request.onabort = () => reject("");
    dialog.onclose = () => request.abort();
    find("[data-file]", dialog).textContent = file.name;
    request.send(file);
  });
}

async function upload(url, files) {
  if (!files.length) return;
  const dialog = find("#uploading");
  let table;
  dialog.showModal();
  try {
    if (!(await saved())) return dialog.close();
    for (const file of files) table = await send(url, file, dialog);
  } catch (message) {
    dialog.close();
    if (message) return showError(message);
  }
  if (table) visit(table);
}

on("change", "[data-upload]", (input) => {
  upload(input.dataset.upload, [...input.files]);
  input.value = "";
});

const bringsFiles = (event) => event.dataTransfer?.types.includes("Files") && find("[data-drop]");

document.addEventListener("dragover", (event) => {
  if (!bringsFiles(event)) return;
  event.preventDefault();
  find("#page").classList.add("dropping");
});

document.addEventListener("dragleave", (event) => event.relatedTarget || find("#page").classList.remove("dropping"));

document.addEventListener("drop", (event) => {
  if (!bringsFiles(event)) return;
  event.preventDefault();
  find("#page").classList.remove("dropping");
  upload(find("[data-drop]").dataset.drop, [...event.dataTransfer.files]);
});
