// Show the faces of a photo or of the camera.
import { loadLiteRt } from "@litertjs/core";
import { loadAnalyzer } from "./faces.js";

const LONGEST_SIDE = 2048;
const [controls, button, tier, file, status, canvas] = ["fieldset", "button", "select", "input", "p", "canvas"].map(
  (tag) => document.querySelector(tag),
);
const pen = canvas.getContext("2d", { willReadFrequently: true });
let analyze, camera;

async function show(source, width, height) {
  const scale = Math.min(LONGEST_SIDE / Math.max(width, height), 1);
  [canvas.width, canvas.height] = [width * scale, height * scale];
  pen.drawImage(source, 0, 0, canvas.width, canvas.height);
  const start = performance.now();
  const faces = await analyze(pen.getImageData(0, 0, canvas.width, canvas.height));
  const labels = faces.map((face) => `${face.maleness > 0.5 ? "male" : "female"} ${face.age.toFixed(0)}`);
  status.textContent = `${labels.join(", ") || "No faces"} (${(performance.now() - start).toFixed(0)} ms)`;
  pen.strokeStyle = pen.fillStyle = "gold";
  faces.forEach(({ box: [left, top, right, bottom] }, place) => {
    pen.lineWidth = (right - left) / 50;
    pen.font = `bold ${(right - left) / 5}px sans-serif`;
    pen.strokeRect(left, top, right - left, bottom - top);
    pen.fillText(labels[place], left, top - 3 * pen.lineWidth);
  });
}

function stopCamera() {
  camera?.getTracks().forEach((track) => track.stop());
  [camera, button.textContent] = [null, "Camera"];
}

async function watch() {
  if (!navigator.mediaDevices) throw new Error("Browsers give the camera only to HTTPS pages and to localhost.");
  const own = (camera = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 640 } }));
  const video = Object.assign(document.createElement("video"), { srcObject: own, muted: true, playsInline: true });
  button.textContent = "Stop";
  await video.play();
  while (camera === own) {
    await show(video, video.videoWidth, video.videoHeight);
    await new Promise(requestAnimationFrame);
  }
}

async function open() {
  if (!file.files.length) return;
  stopCamera();
  const photo = await createImageBitmap(file.files[0]);
  await show(photo, photo.width, photo.height);
}

async function load() {
  analyze = await loadAnalyzer("bundle", tier.value);
  [controls.disabled, status.textContent] = [false, "Ready. No picture leaves this device."];
  if (!camera) await open();
}

const report = (error) => (status.textContent = error.message);
button.onclick = () => (camera ? stopCamera() : watch().catch(report));
file.onchange = () => open().catch(report);
tier.onchange = () => load().catch(report);
loadLiteRt("node_modules/@litertjs/core/wasm/").then(load).catch(report);
