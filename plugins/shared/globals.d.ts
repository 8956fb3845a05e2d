/** The package's version, which the build writes into every bundle. */
declare const VERSION: string;
