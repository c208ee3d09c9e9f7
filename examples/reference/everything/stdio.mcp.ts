import { program, tests } from "./shared";

export default { name: "Everything over stdio", server: { command: ["node", program, "stdio"] }, tests };
