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
      - file: elsewhere
      - file: beyond
      - file: conclusion
      - file: your-data
  - caption: Appendix
    chapters:
      - file: intervals
  - caption: Manual
    chapters:
      - file: notes
      - file: results
      - file: running
      - file: commands
      - file: course
      - file: library
      - file: api
      - file: storage
      - file: speed
      - file: references
