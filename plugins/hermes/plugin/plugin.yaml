name: tokenless
version: "{{version}}"
description: Shrinks tool output before the model reads it, and keeps every original retrievable
