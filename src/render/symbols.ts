import type { Action } from "../engine/actions.ts";
import type { Style } from "./style.ts";

/** Three columns wide. */
export function actionSymbol(action: Action, style: Style): string {
  switch (action) {
    case "create":
      return `  ${style.green("+")}`;
    case "update":
      return `  ${style.yellow("~")}`;
    case "delete":
      return `  ${style.red("-")}`;
    case "forget":
      return `  ${style.red(".")}`;
    case "read":
      return ` ${style.cyan("<=")}`;
    case "delete-then-create":
      return `${style.red("-")}/${style.green("+")}`;
    case "create-then-delete":
      return `${style.green("+")}/${style.red("-")}`;
    case "forget-then-create":
      return `${style.red(".")}/${style.green("+")}`;
    default:
      return "   ";
  }
}
