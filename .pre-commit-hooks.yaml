- id: skillforge-lint
  name: Lint Agent Skills
  entry: skillforge lint
  language: python
  files: (^|/)((SKILL|skill)\.md|EVAL\.yaml)$
  require_serial: true
