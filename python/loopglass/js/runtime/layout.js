// Where console output breaks its lines: one line, one entry a line, columns, or a table.

const BREAK_LENGTH = 80;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{EPres}！-｠]/gu;

// The number of terminal cells that a text takes.
function widthOf(text) {
  return [...text.replace(/\p{Mn}/gu, "").replace(WIDE, "  ")].length;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const padding = (text, width) => " ".repeat(width - widthOf(text));

// How many columns make a roughly square block, given that a character is 2.5 times as high as wide.
function columnCount(widths, entryCount, { indent, breakLength, compact }) {
  const total = sum(widths) + 2 * widths.length;
  const widest = Math.max(...widths);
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
    Math.max(...widths.filter((_, index) => index % count === column)),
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

// The entries of an object or list between its brackets.
function arrange(items, setting) {
  const { opening, closing, indent, compact } = setting;
  const rows = setting.list && compact && items.length > 6 ? inColumns(items, setting) : items;
  const length = sum(items.map((item) => item.length + 2)) + indent + opening.length + 10;
  if (
    rows.length === items.length &&
    setting.levelsBelow < compact &&
    length <= setting.breakLength
  ) {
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

module.exports = { arrange, table, BREAK_LENGTH };
