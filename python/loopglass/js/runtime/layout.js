// Where console output breaks its lines: one line, one entry a line, columns, or a table.

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{EPres}！-｠]/gu;

const COLORS = "black red green yellow blue magenta cyan white".split(" ");
// The codes that turn each style on and off.
const COLOR_CODES = { reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23] };
Object.assign(COLOR_CODES, { underline: [4, 24], inverse: [7, 27], strikethrough: [9, 29] });
Object.assign(COLOR_CODES, { gray: [90, 39], grey: [90, 39] });
for (const [index, name] of COLORS.entries()) {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  COLOR_CODES[name] = [30 + index, 39];
  COLOR_CODES[`${name}Bright`] = [90 + index, 39];
  COLOR_CODES[background] = [40 + index, 49];
  COLOR_CODES[`${background}Bright`] = [100 + index, 49];
}

function styled(text, name) {
  const codes = COLOR_CODES[name];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's codes start with one
const withoutStyles = (text) => text.replace(/\x1b\[[\d;?]*[a-zA-Z]/g, "");

// The number of terminal cells that a text takes.
function widthOf(text) {
  return [
    ...withoutStyles(text)
      .replace(/[\p{Mn}\p{Cc}\p{Cf}]/gu, "")
      .replace(WIDE, "  "),
  ].length;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const padding = (text, width) => " ".repeat(width - widthOf(text));

// How many columns make a roughly square block, given that a character is 2.5 times as high as wide.
function columnCount(widths, entryCount, { indent, breakLength, compact }) {
  const total = sum(widths) + 2 * widths.length;
  const widest = largest(widths);
  const cell = widest + 2;
  const uneven = total / cell <= 5 && widest > 6;
  if (cell * 3 + indent >= breakLength || uneven) return 1;
  const biased = Math.max(cell - 3 - Math.sqrt(cell - total / entryCount), 1);
  const square = Math.round(Math.sqrt(2.5 * biased * widths.length) / biased);
  return Math.min(square, Math.floor((breakLength - indent) / cell), compact * 4, 15);
}

function inColumns(items, setting) {
  const cells = setting.truncated ? items.slice(0, -1) : items;
  const widths = cells.map(widthOf);
  const count = columnCount(widths, items.length, setting);
  if (count <= 1) return items;
  const columnWidths = Array.from({ length: count }, (_, column) =>
    largest(widths.filter((_, index) => index % count === column)),
  );
  const numeric = items.every((_, index) => /number|bigint/.test(typeof setting.list[index]));
  const rows = [];
  for (let start = 0; start < cells.length; start += count) {
    const row = cells.slice(start, start + count).map((cell, column, { length }) => {
      const gap = padding(cell, columnWidths[column]);
      if (column === length - 1) return numeric ? gap + cell : cell;
      return numeric ? `${gap}${cell}, ` : `${cell}, ${gap}`;
    });
    rows.push(row.join(""));
  }
  return [...rows, ...items.slice(cells.length)];
}

const lengthOf = (items) => sum(items.map((item) => withoutStyles(item).length));

// `compact: true`, the layout of old versions: the brackets share their lines with the entries.
function arrangeTightly(items, { base, opening, closing, indent, breakLength }) {
  const start = opening + (base && ` ${base}`);
  if (lengthOf(items) + items.length <= breakLength && !base.includes("\n")) {
    return `${start} ${items.join(", ")} ${closing}`;
  }
  const newline = `\n${" ".repeat(indent)}  `;
  return `${start}${start.length === 1 ? " " : newline}${items.join(`,${newline}`)} ${closing}`;
}

// The entries of an object or list between its brackets. `base` is what stands before those.
function arrange(items, setting) {
  const { base, closing, indent, compact } = setting;
  if (compact === true) return arrangeTightly(items, setting);
  const opening = (base && `${base} `) + setting.opening;
  const rows = setting.list && compact && items.length > 6 ? inColumns(items, setting) : items;
  const frame = indent + base.length + setting.opening.length + 10;
  const fits = lengthOf(items) + 2 * items.length + frame <= setting.breakLength;
  if (fits && rows === items && setting.levelsBelow < compact) {
    const line = `${opening} ${items.join(", ")} ${closing}`;
    if (!line.includes("\n")) return line;
  }
  const newline = `\n${" ".repeat(indent)}`;
  return `${opening}${newline}  ${rows.join(`,${newline}  `)}${newline}${closing}`;
}

// A ruled table whose first row is its heading.
function table(rows) {
  const widths = rows[0].map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column])), 0),
  );
  const rule = ([left, middle, right]) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [heading, ...body] = rows.map(
    (row) => `│ ${row.map((cell, column) => cell + padding(cell, widths[column])).join(" │ ")} │`,
  );
  return [rule("┌┬┐"), heading, rule("├┼┤"), ...body, rule("└┴┘")].join("\n");
}

module.exports = { COLOR_CODES, arrange, styled, table, withoutStyles };
