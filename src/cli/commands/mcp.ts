import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { BUILD_DIRECTORY } from '../../host/build';
import { examples } from '../arguments';
import type { ScopeOptions } from '../mcp/scope';

export function mcpCommand(cli: Command): void {
  cli
    .command('mcp')
    .description('serve tools for coding agents over the Model Context Protocol, on stdio')
    .option(
      '--workspace <DIR>',
      "reach this workspace's panes (default: the enclosing pane's, or the current directory's)",
    )
    .addOption(new Option('--all', 'reach every pane').conflicts('workspace'))
    .addHelpText('after', examples('claude mcp add everpane -- everpane mcp'))
    .action((options: ScopeOptions) => {
      // The SDK is large, so the server is a bundle of its own that no other command loads.
      const bundle = join(BUILD_DIRECTORY, 'mcp.js');
      const server = createRequire(bundle)(bundle) as {
        serve(options: ScopeOptions): Promise<void>;
      };
      return server.serve(options);
    });
}
