// Opens what class_page.py has sealed. Browsers withhold their own SHA-256 on plain http.
const PRIMES = [];
for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);
const fractionBits = (x) => ((x % 1) * 2 ** 32) | 0;
const FIRST_STATE = PRIMES.slice(0, 8).map((prime) => fractionBits(Math.sqrt(prime)));
const ROUND_CONSTANTS = PRIMES.map((prime) => fractionBits(Math.cbrt(prime)));
const rotate = (x, n) => (x >>> n) | (x << (32 - n));

// As FIPS 180-4 has it.
function sha256(text) {
  const bytes = new TextEncoder().encode(text);
  const padded = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
  const view = new DataView(padded.buffer);
  padded.set([...bytes, 0x80]);
  view.setUint32(padded.length - 4, bytes.length * 8);
  let state = FIRST_STATE;
  for (let start = 0; start < padded.length; start += 64) {
    const w = Array.from({ length: 16 }, (_, t) => view.getInt32(start + 4 * t));
    for (let t = 16; t < 64; t++) {
      const s0 = rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ (w[t - 15] >>> 3);
      const s1 = rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ (w[t - 2] >>> 10);
      w[t] = (w[t - 16] + s0 + w[t - 7] + s1) | 0;
    }
    const worked = w.reduce(([a, b, c, d, e, f, g, h], word, t) => {
      const t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[t] + word;
      const t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      return [(t1 + t2) | 0, a, b, c, (d + t1) | 0, e, f, g];
    }, state);
    state = state.map((word, n) => (word + worked[n]) | 0);
  }
  return state.flatMap((word) => [24, 16, 8, 0].map((shift) => (word >>> shift) & 255));
}

const hex = (bytes) => bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");

// What was sealed under this password, or null.
async function unseal(password) {
  const record = SEALED[hex(sha256(`label ${SALT} ${password}`).slice(0, 8))];
  if (!record) return null;
  const [nonce, text] = record.split(" ");
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  for (let start = 0; start < bytes.length; start += 32) {
    sha256(`${start} ${nonce} ${SALT} ${password}`).forEach((byte, n) => (bytes[start + n] ^= byte));
  }
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
