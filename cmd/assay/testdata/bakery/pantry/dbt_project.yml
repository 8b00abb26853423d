name: pantry
config-version: 2
