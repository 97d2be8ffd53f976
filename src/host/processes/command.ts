export interface Command {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}
