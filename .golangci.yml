version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  settings:
    misspell:
      locale: ""
formatters:
  enable: [gofmt]
