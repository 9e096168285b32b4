// The bundle's SPECIFICATION.md, on LiteRT.js.
import { loadAndCompile, Tensor } from "@litertjs/core";
import { apply, cut, fit, invert, mean, plus, sample, shrink } from "./pixels.js";

const TEMPLATE = [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]];
const KEYPOINTS = [[37.68, 53.45], [74.23, 53.59], [55.76, 74.5], [55.58, 93.49]];
const VERTICES = [[33, 133, 159, 145], [362, 263, 386, 374], [4], [61], [291]];
const KNOTS = [0, 5, 12, 20, 30, 40, 50, 60, 70, 85];
const DETECTORS = {
  short: { file: "short_range", side: 128, grids: [[16, 2], [8, 6]], least: 0.5 },
  full: { file: "full_range_sparse", side: 192, grids: [[48, 1]], least: 0.6 },
};
const sigmoid = (logit) => 1 / (1 + Math.exp(-logit));

// Returns a function from an ImageData to its faces.
export async function loadAnalyzer(bundle, tier = "fast", reach = "full") {
  const answer = await fetch(`${bundle}/manifest.json`);
  if (!answer.ok) throw new Error(`No models. Run: kinlens bundle ${bundle}`);
  const { outputs, calibration } = (await answer.json())[tier];
  const [detector, mesh, network] = await Promise.all([
    loadModel(`${bundle}/mediapipe/face_detection_${DETECTORS[reach].file}.tflite`, Float32Array, 1 / 127.5, -1),
    loadModel(`${bundle}/mediapipe/face_landmark.tflite`, Float32Array, 1 / 255, 0),
    loadModel(`${bundle}/${tier}.tflite`, Uint8Array, 1, 0),
  ]);
  return async (picture) => {
    const faces = [];
    for (const face of await detect(detector, DETECTORS[reach], picture)) {
      const landmarks = await refine(mesh, picture, face);
      const answers = await network(cut(picture, fit(landmarks, TEMPLATE), 112));
      const named = Object.fromEntries(Object.keys(outputs).map((name) => [name, answers[name]]));
      if (named.human?.[0] < calibration.human_threshold) continue;
      faces.push({ ...face, landmarks, ...describe(named, calibration) });
    }
    return faces.sort((a, b) => a.box[0] - b.box[0]);
  };
}

// The outputs come by place, and by name.
async function loadModel(url, Values, scale, shift) {
  const model = await loadAndCompile(url, { accelerator: "wasm" });
  return async ({ width, height, data }) => {
    const values = new Values(width * height * 3);
    for (let place = 0; place < values.length; place++) values[place] = data[place + Math.floor(place / 3)] * scale + shift;
    const input = new Tensor(values, [1, height, width, 3]);
    const tensors = await model.run(input);
    const outputs = tensors.map((tensor) => tensor.toTypedArray().slice());
    [input, ...tensors].forEach((tensor) => tensor.delete());
    model.getOutputDetails().forEach(({ name }, place) => (outputs[name] = outputs[place]));
    return outputs;
  };
}

async function detect(model, { side, grids, least }, picture) {
  const small = shrink(picture, 256), long = Math.max(small.width, small.height);
  const scale = Math.round((1024 * long) / side) / 1024;
  const inSmall = (x, y) => [x * scale + (small.width - long) / 2, y * scale + (small.height - long) / 2];
  const inPicture = (point) => {
    const [x, y] = inSmall(...point);
    return [(x * picture.width) / small.width, (y * picture.height) / small.height];
  };
  const [offsets, logits] = await model(sample(small, side, side, inSmall, true));
  let waiting = [], place = 0;
  for (const [cells, each] of grids)
    for (let n = 0; n < cells * cells * each; n++, place++) {
      const score = sigmoid(logits[place]), cell = Math.floor(n / each);
      if (score < least) continue;
      const anchor = [cell % cells, Math.floor(cell / cells)].map((at) => ((at + 0.5) * side) / cells);
      const pair = (index) => [offsets[16 * place + 2 * index], offsets[16 * place + 2 * index + 1]];
      const corners = [-0.5, 0.5].map((share) => plus(pair(0), pair(1), share));
      const points = [...corners, ...[2, 3, 4, 5].map(pair)].map((point) => inPicture(plus(point, anchor)));
      waiting.push({ score, numbers: points.flat() });
    }
  waiting.sort((a, b) => b.score - a.score);
  const faces = [];
  while (waiting.length) {
    const same = waiting.filter((other, n) => !n || overlap(waiting[0].numbers, other.numbers) > 0.3);
    const total = same.reduce((sum, { score }) => sum + score, 0);
    const numbers = same.reduce((sum, one) => plus(sum, one.numbers, one.score / total), Array(12).fill(0));
    const toFace = fit(KEYPOINTS, [4, 6, 8, 10].map((at) => numbers.slice(at, at + 2)));
    faces.push({ box: numbers.slice(0, 4), score: same[0].score, landmarks: TEMPLATE.map((point) => apply(toFace, point)) });
    waiting = waiting.filter((other) => !same.includes(other));
  }
  return faces;
}

function overlap(a, b) {
  const area = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);
  const shared = area([0, 1, 2, 3].map((at) => (at < 2 ? Math.max : Math.min)(a[at], b[at])));
  return shared / (area(a) + area(b) - shared);
}

async function refine(mesh, picture, { box: [left, top, right, bottom], landmarks }) {
  const centre = [(left + right) / 2, (top + bottom) / 2], reach = 0.75 * Math.max(right - left, bottom - top);
  const roll = () => Math.atan2(...fit(TEMPLATE, landmarks).turn.reverse());
  for (let round = 0; round < 4; round++) {
    const angle = roll();
    const map = fit([centre, plus(centre, [Math.cos(angle), Math.sin(angle)], reach)], [[96, 96], [192, 96]]);
    const [vertices, [presence]] = await mesh(cut(picture, map, 192));
    if (presence < 0) break;
    landmarks = VERTICES.map((some) => apply(invert(map), mean(some.map((n) => [vertices[3 * n], vertices[3 * n + 1]]))));
    if (Math.cos(roll() - angle) > Math.cos((7 * Math.PI) / 180)) break;
  }
  return landmarks;
}

function describe({ age: logits, gender, identity, kinship }, calibration) {
  const shares = [0], top = Math.max(...logits);
  logits.forEach((logit) => shares.push(shares.at(-1) + Math.exp(logit - top)));
  const edges = shares.map((_, year) => year - 0.5);
  const [low, age, high] = [0.1, 0.5, 0.9].map((share) => Math.max(interpolate(share * shares.at(-1), shares, edges), 0));
  const fitted = (name) => interpolate(age, KNOTS, calibration[name]);
  const youngest = age - (age - low) * fitted("age_below");
  const unit = (vector) => {
    const length = Math.hypot(...vector);
    return Array.from(vector, (value) => value / length);
  };
  return {
    age,
    age_range: [youngest < 1 ? 0 : youngest, age + (high - age) * fitted("age_above")],
    maleness: sigmoid(gender[0] * fitted("gender_slope")),
    identity: unit(identity),
    kinship: unit(kinship),
  };
}

function interpolate(x, xs, ys) {
  const next = xs.findIndex((knot) => knot > x);
  if (next <= 0) return ys.at(next);
  return ys[next - 1] + ((ys[next] - ys[next - 1]) * (x - xs[next - 1])) / (xs[next] - xs[next - 1]);
}
