/** Environment variables, as given to a provider and as read for its settings. */
export type Environment = Readonly<Record<string, string | undefined>>;
