name: site
description: A small site, written to ./public by a dynamic provider.
runtime: nodejs
config:
  title:
    default: Hello
