// Pictures are { width, height, data } in RGBA. Points and turns are complex numbers, as [x, y].

export const times = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];
export const plus = (p, q, share = 1) => p.map((value, axis) => value + share * q[axis]);
export const mean = (points) => points.reduce((sum, point) => plus(sum, point, 1 / points.length), [0, 0]);

// A map takes the point p to turn * p + shift.
export const apply = ({ turn, shift }, point) => plus(times(turn, point), shift);

export function invert({ turn: [a, b], shift }) {
  const turn = [a / (a * a + b * b), -b / (a * a + b * b)];
  return { turn, shift: times(turn, times([-1, 0], shift)) };
}

export function fit(sources, targets) {
  const centre = mean(sources);
  const centred = sources.map((point) => plus(point, centre, -1));
  const [spread] = mean(centred.map(([x, y]) => [x * x + y * y, 0]));
  const turn = mean(centred.map(([x, y], place) => times([x / spread, -y / spread], targets[place])));
  return { turn, shift: plus(mean(targets), times(turn, centre), -1) };
}

// Bilinear, in float32: `source(x, y)` is where each new pixel lies. Beyond the picture is its edge, or `black`.
export function sample(picture, width, height, source, black = false) {
  const data = new Uint8ClampedArray(width * height * 4);
  const between = (from, to, share) => Math.fround(from + share * (to - from));
  const level = (x, y, colour) => {
    const column = clamp(x, 0, picture.width - 1), row = clamp(y, 0, picture.height - 1);
    return black && (column !== x || row !== y) ? 0 : picture.data[4 * (row * picture.width + column) + colour];
  };
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [x, y] = source(pixel % width, Math.floor(pixel / width)).map(Math.fround);
    const left = Math.floor(x), top = Math.floor(y);
    for (let colour = 0; colour < 3; colour++) {
      const upper = between(level(left, top, colour), level(left + 1, top, colour), x - left);
      const lower = between(level(left, top + 1, colour), level(left + 1, top + 1, colour), x - left);
      data[4 * pixel + colour] = between(upper, lower, y - top);
    }
  }
  return { width, height, data };
}

// The means of blocks of `step` pixels a side.
function reduce(picture, step, [left, top], [width, height]) {
  const data = new Uint8ClampedArray(width * height * 4);
  for (let place = 0; place < data.length; place++) {
    if ((place & 3) === 3) continue;
    const x = left + ((place >> 2) % width) * step, y = top + Math.floor((place >> 2) / width) * step;
    let sum = 0;
    for (let row = y; row < y + step; row++)
      for (let column = x; column < x + step; column++) sum += picture.data[4 * (row * picture.width + column) + (place & 3)];
    data[place] = Math.round(sum / step / step);
  }
  return { width, height, data };
}

export function shrink(picture, longSide) {
  const scale = longSide / Math.max(picture.width, picture.height);
  if (scale >= 1) return picture;
  const [width, height] = [picture.width, picture.height].map((side) => Math.max(Math.round(side * scale), 1));
  while (picture.width >= 2 * width && picture.height >= 2 * height)
    picture = reduce(picture, 2, [0, 0], [picture.width >> 1, picture.height >> 1]);
  return resize(picture, width, height);
}

// Bilinear, rounded as OpenCV does it. One level's difference here shifts the crop, and the age by up to a year.
function resize(picture, width, height) {
  const taps = (at, from, to) => {
    const place = clamp(Math.fround(((at + 0.5) * from) / to - 0.5), 0, from - 1), first = Math.floor(place);
    const exact = (place - first) * 2048, share = exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
    return [[first, 2048 - share], [Math.min(first + 1, from - 1), share]];
  };
  const columns = Array.from({ length: width }, (_, x) => taps(x, picture.width, width));
  const data = new Uint8ClampedArray(width * height * 4);
  for (let y = 0; y < height; y++) {
    const rows = taps(y, picture.height, height);
    columns.forEach(([[left, a], [right, b]], x) => {
      for (let colour = 0; colour < 3; colour++) {
        let sum = 2;
        for (const [row, weight] of rows) {
          const line = 4 * row * picture.width + colour;
          sum += (weight * ((a * picture.data[line + 4 * left] + b * picture.data[line + 4 * right]) >> 4)) >> 16;
        }
        data[4 * (y * width + x) + colour] = sum >> 2;
      }
    });
  }
  return { width, height, data };
}

export function cut(picture, map, size) {
  const back = invert(map), limits = [picture.width, picture.height];
  const step = Math.floor(clamp(Math.hypot(...back.turn) + 0.4, 1, Math.min(...limits)));
  const corners = [[0, 0], [size, 0], [0, size], [size, size]].map((corner) => apply(back, corner));
  const along = (axis) => corners.map((corner) => corner[axis]);
  const start = limits.map((limit, axis) => Math.floor(clamp(Math.min(...along(axis)) - step, 0, limit - step)));
  const ends = limits.map((limit, axis) => clamp(Math.max(...along(axis)) + 2 * step, start[axis] + step, limit));
  const patch = reduce(picture, step, start, plus(ends, start, -1).map((side) => Math.floor(side / step)));
  const snapped = (value, parts) => Math.round((value / step) * parts) / parts;
  const [a, b] = back.turn.map((part) => snapped(part, 1024));
  const middle = plus(apply(back, [size / 2, size / 2]), start, -1).map((part) => snapped(part - (step - 1) / 2, 32));
  const [left, top] = plus(middle, times([a, b], [size / 2, size / 2]), -1);
  return sample(patch, size, size, (x, y) => [a * x - b * y + left, b * x + a * y + top]);
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
