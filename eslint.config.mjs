import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import ts from 'typescript-eslint';

/** Imports run one way: `extension, cli → client → protocol ← backend`. */
const mayImport = {
  protocol: [],
  backend: ['protocol'],
  client: ['protocol'],
  cli: ['client', 'protocol'],
  extension: ['client', 'protocol'],
};

function layerRules(layer) {
  const barred = Object.keys(mayImport).filter(
    (other) => other !== layer && !mayImport[layer].includes(other),
  );
  return {
    files: [`src/${layer}/**/*.ts`],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          paths: layer === 'extension' ? [] : ['vscode'],
          patterns: [
            {
              regex: `^(\\.\\./)+(${barred.join('|')})(/|$)`,
              message: 'Imports run one way: extension, cli → client → protocol ← backend.',
            },
          ],
        },
      ],
    },
  };
}

export default defineConfig(
  globalIgnores(['dist', '.cache', '.vscode-test']),
  js.configs.recommended,
  ts.configs.recommended,
  // Escape sequences are what this project parses.
  {
    rules: {
      'no-control-regex': 'off',
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  Object.keys(mayImport).map(layerRules),
);
