/** The package's version, which the build writes into every bundle. */
declare const VERSION: string;

/** Whether this bundle is CommonJS, and so has `require` without the cost of loading `node:module`. */
declare const IS_COMMONJS: boolean;
