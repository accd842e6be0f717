# Refreshes the stale skills, and opens a pull request with the result.
# Set the variable SKILLFORGE_SOURCE (git+https://...) and the secret GEMINI_API_KEY.
name: Refresh skills
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
jobs:
  refresh:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.SKILLFORGE_SOURCE }}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/skillforge
          key: skillforge-refresh-${{ github.run_id }}
          restore-keys: skillforge-refresh-
      - name: Refresh
        env:
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        # Status 3 means that some skill failed or is unknown; the others still go in.
        run: skillforge refresh skills --jobs 4 --max-cost 50 --summary "$RUNNER_TEMP/summary.md" || [ $? -eq 3 ]
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
          git add skills ':!*.proposed/*'
          if git diff --cached --quiet; then exit 0; fi
          git switch --create "refresh-$GITHUB_RUN_ID"
          git -c user.name=skillforge -c user.email=skillforge@example.com commit --message "Refresh stale skills"
          git push origin HEAD
          gh pr create --title "Refresh stale skills" --body-file "$RUNNER_TEMP/summary.md"
