import type { Check } from './types';

/** macOS lets a process outlive a logout, but takes the login's services from it for good. */
export const checkLogin: Check = ({ backend }) => {
  if (backend.kind !== 'answering' || !backend.status.loginEnded) return [];
  return [
    {
      subject: 'login',
      level: 'problem',
      message:
        'The backend is left from an earlier login, so programs in its panes cannot reach the ' +
        'keychain or the clipboard, or look up users and hosts.',
      remedy:
        'Restart it with "everpane shutdown --force". That ends the programs, and their panes ' +
        'can be revived.',
      needsRestart: true,
    },
  ];
};
