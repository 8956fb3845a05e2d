// Copies the adapters to the user's home when the package is installed. It enables no host.

const { existsSync } = require("node:fs");
const { join } = require("node:path");

// npm also runs this in a checkout, whose dependencies are being installed and not the package.
const isCheckout = existsSync(join(__dirname, "..", "Cargo.toml"));
if (!isCheckout) require(join(__dirname, "..", "dist", "installer.cjs")).afterPackageInstall();
