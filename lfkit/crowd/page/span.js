"use strict";
// A highlight is a start and an end. They count code points, as Python does, and fall on the edges of words.

// In scripts that have no spaces, each letter counts as a word.
const WORD = /(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}])+|\S/gu;

function wordsOf(text) {
  let [units, points] = [0, 0];
  return [...text.matchAll(WORD)].map((word) => {
    points += [...text.slice(units, word.index)].length;
    units = word.index;
    return [points, points + [...word[0]].length];
  });
}

function selectedSpan(node) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(node)) return null;
  const offset = (container, at) => {
    const before = new Range();
    before.setStart(node, 0);
    before.setEnd(container, at);
    return [...before.toString()].length;
  };
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  const [start, end] = [offset(startContainer, startOffset), offset(endContainer, endOffset)];
  const words = wordsOf(node.textContent).filter(([from, to]) => from < end && to > start);
  selection.removeAllRanges();
  return words.length ? [words[0][0], words.at(-1)[1]] : null;
}

// Move the start (edge 0) or the end (edge 1) by one word.
function nudged(text, span, edge, later) {
  const places = wordsOf(text).map((word) => word[edge]);
  const place = later ? places.find((at) => at > span[edge]) : places.findLast((at) => at < span[edge]);
  const moved = span.with(edge, place ?? span[edge]);
  return moved[0] < moved[1] ? moved : span;
}

function drawSpan(node, [start, end]) {
  const letters = [...node.textContent];
  const part = (from, to) => letters.slice(from, to).join("");
  node.replaceChildren(...marked([[part(0, start)], [part(start, end), "highlight"], [part(end)]]));
}
