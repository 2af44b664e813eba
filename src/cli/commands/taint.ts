import { taintingCommand } from "../tainting.ts";

export default taintingCommand("taint", "Mark an instance so that the next apply replaces it.", "marked as tainted");
