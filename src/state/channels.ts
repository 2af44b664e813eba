/** The diagnostics channel that is told the length of a state's text before that is parsed. */
export const PARSING_STATE = "tufa.state.parsing";
