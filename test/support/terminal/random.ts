/** Numbers from 0 up to 1 that are the same on every run: Park and Miller's generator. */
export function seededRandom(seed) {
  const modulus = 2 ** 31 - 1;
  let state = ((seed * 7919) % (modulus - 1)) + 1;
  return () => (state = (state * 48271) % modulus) / modulus;
}
