#!/usr/bin/env bash
# Joins the code blocks of one language in a Markdown page, so that the tests can build or run them.
# usage: extract_code.sh PAGE LANGUAGE OUTPUT
awk -v fence="\`\`\`$2" '/^```/ { inside = $0 == fence; found += inside; next }
                         inside { print } END { exit !found }' "$1" >"$3"
