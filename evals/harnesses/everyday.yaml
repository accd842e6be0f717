# Skills that most agents have beside the one being measured, each with a request that needs it.
git:
  description: Works with git branches, commits and remotes. Use when the user needs to rebase, merge or search history.
  request: Squash my last three commits into one.
spreadsheets:
  description: Reads and edits Excel workbooks. Use when the user needs formulas, pivot tables or charts in an .xlsx file.
  request: Add a column with running totals to budget.xlsx.
pdf:
  description: Extracts text from PDF files, and merges, splits and fills them. Use when the user has a PDF to work on.
  request: Pull pages 3 to 5 out of this PDF.
