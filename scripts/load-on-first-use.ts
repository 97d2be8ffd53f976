import type { Plugin } from 'esbuild';

/**
 * Puts a proxy in the place of each module whose name matches, which loads the module when it is
 * first called or read from. It suits a module that has no side effects and is seldom needed.
 */
export function loadOnFirstUse(names: RegExp): Plugin {
  const namespace = 'on-first-use';
  return {
    name: namespace,
    setup(build) {
      build.onResolve({ filter: names }, (request) =>
        request.namespace === namespace ? undefined : { path: request.path, namespace },
      );
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        resolveDir: build.initialOptions.absWorkingDir,
        // esbuild's wrapper for an import reads `__esModule`, and then keeps only the prototype.
        contents: `
          const load = () => require(${JSON.stringify(path)});
          const members = new Proxy({}, {
            get: (_, key) => (key === '__esModule' ? undefined : load()[key]),
          });
          module.exports = Object.setPrototypeOf((...args) => load()(...args), members);`,
      }));
    },
  };
}
