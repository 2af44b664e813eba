/** The value of an Authorization header. */
export function basicAuthorization(user: string, password = ""): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

/** For the user name and password in a URL, if it has them. */
export function authorizationIn({ username, password }: URL): string | undefined {
  return username ? basicAuthorization(decodeURIComponent(username), decodeURIComponent(password)) : undefined;
}
