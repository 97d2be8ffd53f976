import { join } from 'node:path';
import { Client as McpClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { DIST, test } from '../../support/instance';

test('calls of start_pane at once give one pane for a name, also after one that fails', async ({
  instance,
  client,
}) => {
  const mcp = new McpClient({ name: 'test', version: '1' });
  await mcp.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [join(DIST, 'cli.js'), 'mcp'],
      cwd: instance.scratch,
      env: { ...instance.env, SHELL: '/bin/sh' },
    }),
  );
  onTestFinished(() => mcp.close());
  const results = await Promise.all(
    ['missing', '.', '.', '.'].map((cwd) =>
      mcp.callTool({ name: 'start_pane', arguments: { name: 'web', command: 'cat', cwd } }),
    ),
  );
  expect(results.slice(1).filter(({ isError }) => isError)).toEqual([]);
  expect(await client.list()).toMatchObject([{ name: 'web', state: 'running' }]);
});
