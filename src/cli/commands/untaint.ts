import { taintingCommand } from "../tainting.ts";

export default taintingCommand("untaint", "Take the tainted mark off an instance.", "successfully untainted");
