# Save as .github/workflows/reportgen.yml in a private repository, beside nightly.sh and your fetch-exports.sh.
# Set Pages to deploy from GitHub Actions, and the variable REPORTGEN_URL to reportgen's git URL.
name: Data loads
on:
  schedule:
    - cron: "30 6 * * *"
  workflow_dispatch:
concurrency: reportgen
permissions:
  contents: write
  pages: write
  id-token: write
jobs:
  nightly:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        env:
          REPORTGEN_URL: ${{ vars.REPORTGEN_URL }}
        run: |
          sudo apt-get update
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
          pip install "git+$REPORTGEN_URL"
      - name: Fetch the exports
        env:
          VENDOR_TOKEN: ${{ secrets.VENDOR_TOKEN }}
        run: sh fetch-exports.sh
      - name: Keep history, build the site and summarise
        run: sh nightly.sh
      - uses: actions/upload-pages-artifact@v4
        with:
          path: public
      - id: pages
        uses: actions/deploy-pages@v4
      - name: Gate
        run: exit "$(cat summary/exit-code)"
