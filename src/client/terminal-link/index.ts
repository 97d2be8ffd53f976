export { TerminalLink, type TerminalLinkOptions } from './terminal-link';
