import { expect, test } from 'vitest';
import { WriteOutcomes } from '../../../src/keeper/input-writer';

test('a failed write is never reported as a success, however many have followed it', () => {
  const writes = new WriteOutcomes();
  const outcomeOf = (key) => {
    let outcome = 'pending';
    writes.whenEnded(key, (error) => (outcome = error?.code ?? 'written'));
    return outcome;
  };
  const succeed = (count, prefix) => {
    for (let number = 0; number < count; number++) writes.begin(prefix + number, () => {})();
  };
  succeed(2000, 'before');
  expect(outcomeOf('before0')).toBe('written');
  writes.begin('failed', () => {})({ code: 'InputStalled' });
  expect(outcomeOf('failed')).toBe('InputStalled');
  succeed(2000, 'after');
  expect([outcomeOf('failed'), outcomeOf('after1999')]).toEqual(['OutcomeUnknown', 'written']);
});
