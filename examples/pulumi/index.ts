import * as pulumi from "@pulumi/pulumi";
import { Page } from "./page";

const title = new pulumi.Config().require("title");

const about = new Page("about", `<h1>About ${title}</h1>\n`);
const link = about.path.apply((path) => path.replace("public/", ""));
const home = new Page("index", pulumi.interpolate`<h1>${title}</h1>\n<a href="${link}">About</a>\n`);

export const homePage = home.path;
