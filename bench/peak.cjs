// Preloaded into one process, whose servers it leaves out of the count.
process.on("exit", () => require("node:fs").writeFileSync("peak-kb", `${process.resourceUsage().maxRSS}`));
