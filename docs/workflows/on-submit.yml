# Lints every skill, and measures those that a pull request changes.
# Set the variable SKILLFORGE_SOURCE (git+https://...) and the secret GEMINI_API_KEY.
name: Check skills
on:
  pull_request:
    paths: ["skills/**"]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.SKILLFORGE_SOURCE }}
      - run: skillforge lint skills
      - uses: actions/cache@v4
        with:
          path: ~/.cache/skillforge/replies
          key: skillforge-${{ github.run_id }}
          restore-keys: skillforge-
      - name: Measure the changed skills
        # A fork's pull request gets no secrets.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          changed=()
          while IFS= read -r -d '' suite; do
            folder=$(dirname "$suite")
            git diff --quiet "$BASE" -- "$folder" || changed+=("$folder")
          done < <(find skills -name EVAL.yaml -print0)
          if [ "${#changed[@]}" -gt 0 ]; then
            skillforge eval "${changed[@]}" --markdown results.md
          fi
      - if: always()
        run: if [ -f results.md ]; then cat results.md >> "$GITHUB_STEP_SUMMARY"; fi
