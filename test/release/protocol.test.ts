/** A backend drops what it does not know, so all that a release lacks must declare a capability. */
import { createRequire } from 'node:module';
import { join } from 'node:path';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { attachmentUpdateSchema } from '../../src/protocol/attachment';
import { capabilityOf, ignorable, needs } from '../../src/protocol/capability';
import { isNewer } from '../../src/protocol/handshake';
import { METHODS } from '../../src/protocol/methods';
import { describeEachRelease, releaseFolder } from '../support/releases';

function isOptional(schema) {
  return v.is(schema, undefined);
}

function unwrapped(schema) {
  return schema.wrapped ? unwrapped(schema.wrapped) : schema;
}

/** What one side could send that the other would drop or refuse. A client checks only whole options, so a nested field can only be ignorable. */
function differences(path: string, ours, theirs, known: string[], depth = 0): string[] {
  const found: string[] = [];
  if (isOptional(ours) !== isOptional(theirs)) found.push(`${path} is optional on one side only`);
  [ours, theirs] = [unwrapped(ours), unwrapped(theirs)];
  if (ours.type !== theirs.type) return [`${path} has another type`];
  if (ours.type === 'picklist' && String(ours.options) !== String(theirs.options)) {
    found.push(`${path} has other choices`);
  }
  for (const name of Object.keys({ ...ours.entries, ...theirs.entries })) {
    const [now, then] = [ours.entries[name], theirs.entries[name]];
    const declared = now && capabilityOf(now);
    const capability = depth === 0 || declared === null ? declared : undefined;
    const at = `${path}.${name}`;
    if (!now) found.push(`${at} has gone`);
    else if (then) found.push(...differences(at, now, then, known, depth + 1));
    else if (!isOptional(now)) found.push(`${at} is new and required`);
    else if (capability === undefined || known.includes(capability)) {
      found.push(`${at} is new and declares no new capability`);
    }
    if (then && capability && !known.includes(capability)) found.push(`${at} is not new`);
  }
  return found;
}

describeEachRelease((version) => {
  function released() {
    const protocol = createRequire(__filename)(join(releaseFolder(version), 'protocol.js'));
    return { CAPABILITIES: ['core'], ...protocol };
  }

  test('its methods remain, and each new method or option declares a capability', () => {
    const { METHODS: theirs, CAPABILITIES: known } = released();
    const found = Object.keys({ ...theirs, ...METHODS }).flatMap((name) => {
      const [now, then] = [METHODS[name], theirs[name]];
      if (!now) return `${name} has gone`;
      if (known.includes(now.capability) !== Boolean(then)) {
        return `${name} is ${then ? 'not new' : 'new'}, but its capability is "${now.capability}"`;
      }
      return then ? differences(name, now.params, then.params, known) : [];
    });
    expect(found).toEqual([]);
  });

  test("each new field of an attachment's update declares a capability", () => {
    const { attachmentUpdateSchema: theirs, CAPABILITIES: known } = released();
    expect(differences('update', attachmentUpdateSchema, theirs, known)).toEqual([]);
  });
});

test('the comparison finds each way of forgetting a capability', () => {
  const flag = v.optional(v.boolean());
  const theirs = v.object({ size: v.object({}), from: v.picklist(['a']), old: flag });
  const ours = v.object({
    size: v.object({ pixels: needs('new', flag), harmless: ignorable(flag) }),
    from: v.picklist(['a', 'b']),
    plain: flag,
    core: needs('core', flag),
    required: needs('new', v.boolean()),
    declared: needs('new', flag),
    harmless: ignorable(flag),
  });
  expect(differences('m', ours, theirs, ['core'])).toEqual([
    'm.size.pixels is new and declares no new capability',
    'm.from has other choices',
    'm.plain is new and declares no new capability',
    'm.core is new and declares no new capability',
    'm.required is new and required',
    'm.old has gone',
  ]);
});

test('builds are ranked by semantic version, prereleases included, and then by build time', () => {
  const versions = ['0.1.0', '0.2.0-beta.2', '0.2.0-beta.10', '0.2.0-rc.1', '0.2.0', '0.10.0'];
  // The lower versions were built later, so build time cannot give the right order.
  const builds = versions.map((version, index) => ({ version, id: version, builtAt: -index }));
  for (const [i, a] of builds.entries()) {
    for (const [j, b] of builds.entries()) expect(isNewer(a, b), `${a.id} ${b.id}`).toBe(i > j);
  }
  const [first] = builds;
  expect(isNewer({ ...first, id: 'rebuilt', builtAt: 1 }, first)).toBe(true);
  expect(isNewer({ ...first, builtAt: 1 }, first)).toBe(false);
});
