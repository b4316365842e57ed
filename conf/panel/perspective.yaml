# Scores that you fetched from the Perspective API, in a column of the texts file.
moderators:
  - {name: perspective, kind: column, column: perspective, threshold: 0.7}
