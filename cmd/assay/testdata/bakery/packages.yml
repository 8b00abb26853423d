packages:
  - local: pantry
