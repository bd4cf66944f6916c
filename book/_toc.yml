format: jb-book
root: index
parts:
  - caption: The study
    numbered: 1
    chapters:
      - file: primer
      - file: gains
      - file: inference
      - file: tables
      - file: robustness
      - file: text-space
  - caption: Manual
    chapters:
      - file: running
      - file: library
      - file: storage
      - file: speed
      - file: references
