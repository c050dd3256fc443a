// Whether the marker will read a text as a number. It follows `read_number` in core/numbers.py,
// and a test holds the two together.
const DECIMAL = String.raw`(?:[0-9]+\.?[0-9]*|\.[0-9]+)`;
const TIMES_TEN_TO = String.raw`(?: ?e| ?\* ?10 ?(?:\^|\*\*|(?=[-+]))) ?`;
const POWER = String.raw`[-+]? ?[0-9]+|[({][-+]?[0-9]+[)}]`;
const NUMBER = new RegExp(
  `^[-+]? ?(?:${DECIMAL} ?/ ?(?<bottom>[-+]?${DECIMAL})|${DECIMAL}(?:${TIMES_TEN_TO}(?<power>${POWER}))?)$`,
);

function isNumber(typed) {
  const side = typed.split("#")[0].split(/[=≈]/).at(-1); // in an answer file, # starts a comment
  const plain = side
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(/[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/g, "^$&")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[−‐‑‒–—―˗➖]/g, "-")
    .replace(/[x×·⋅∙∗хχ]/g, "*")
    .replace(/[⁄∕]/g, "/")
    .replaceAll(",", ".")
    .replaceAll("е", "e")
    .replace(/[\u200b\u200e\u200f\u2060\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .replace(/^["'“”‘’«» ]+|["'“”‘’«» ]+$/g, "")
    .replace(/[.; ]+$/, "")
    .replace(/^\( ?(.*?) ?\)$/, "$1")
    .replace(/^([-+]?)10(?=\^|\*\*)/, "$11*10");
  const found = side.length <= 100 && plain.match(NUMBER)?.groups;
  return Boolean(found) && Number(found.bottom ?? 1) !== 0 && Number(found.power?.replace(/\D/g, "") ?? 0) <= 99;
}
